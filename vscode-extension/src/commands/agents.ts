// Makes the daemon known to agents: VS Code's chat, other hosts' configuration, and the terminal.
import * as path from "node:path";
import * as vscode from "vscode";
import type { Worktrees } from "../worktrees";
import { command, inform } from "./register";

/** The hosts that `pillion init` knows, but for VS Code's chat, which needs no entry. */
const CLIENTS = Object.entries({
  claude: "Claude Code",
  codex: "Codex",
  cursor: "Cursor",
  gemini: "Gemini CLI",
  opencode: "opencode",
  goose: "goose",
  zed: "Zed",
}).map(([name, label]) => ({ name, label }));

interface InitReport {
  error?: { message: string };
  steps?: { subject: string; status: string; path: string | null; message: string; remedy: string | null }[];
}

export function registerAgents(worktrees: Worktrees, context: vscode.ExtensionContext): vscode.Disposable[] {
  const { binary } = worktrees;
  const changed = new vscode.EventEmitter<void>();
  let known = "";

  async function provideMcpServerDefinitions(): Promise<vscode.McpServerDefinition[]> {
    await worktrees.ready().catch(() => undefined);
    const { version } = context.extension.packageJSON as { version: string };
    return worktrees.all.map(({ root, name }) => {
      const label = worktrees.all.length > 1 ? `Pillion (${name})` : "Pillion";
      // The chat has its own tools for reading and searching.
      return new vscode.McpStdioServerDefinition(
        label,
        binary.path,
        ["mcp", "--root", root, "--tools", "beside"],
        {},
        version,
      );
    });
  }

  function update(): void {
    const now = JSON.stringify([binary.path, ...worktrees.all.map(({ root }) => root)]);
    if (now === known) return;
    known = now;
    changed.fire();
    if (worktrees.all.length === 0) return;
    // Last, so that a pillion which the person installed still comes first.
    context.environmentVariableCollection.description = "Adds the pillion command";
    context.environmentVariableCollection.append("PATH", path.delimiter + path.dirname(binary.path));
    binary
      .refreshKept()
      .catch((error: Error) => worktrees.log.warn(`${binary.lasting} was not updated: ${error.message}`));
  }

  async function connect(): Promise<void> {
    const worktree = await worktrees.choose();
    const client = worktree && (await vscode.window.showQuickPick(CLIENTS, { placeHolder: "Which agent?" }));
    if (!worktree || !client) return;
    // The extension's own folder is named anew at each update.
    const args = ["init", "--client", client.name, "--command", await binary.keep(), "--no-index", "--yes", "--json"];
    const { succeeded, stdout, stderr } = await binary.run([...args, "--root", worktree.root]);
    worktrees.log.info(stdout);
    const { error, steps = [] } = (stdout.startsWith("{") ? JSON.parse(stdout) : {}) as InitReport;
    const troubles = steps.filter(({ status }) => status === "failed" || status === "warning");
    const said = troubles.map(({ message, remedy }) => `${message}${remedy ? ` (${remedy})` : ""}.`).join(" ");
    if (!succeeded) throw new Error(error?.message ?? (said || stderr));
    const written = steps
      .filter(({ status }) => status === "added" || status === "updated")
      .flatMap((step) => step.path ?? []);
    const files =
      written.length > 0 ? ` Wrote ${written.map((file) => vscode.workspace.asRelativePath(file)).join(" and ")}.` : "";
    inform(`${client.label} has Pillion from its next start.${files} ${said}`.trim());
  }

  // Some editors built on VS Code lack the chat's API.
  const register = vscode.lm?.registerMcpServerDefinitionProvider as
    typeof vscode.lm.registerMcpServerDefinitionProvider | undefined;
  const chat = register?.("pillion", { provideMcpServerDefinitions, onDidChangeMcpServerDefinitions: changed.event });
  return [changed, worktrees.onDidChange(update), command("connectAgent", connect), ...(chat ? [chat] : [])];
}
