// The Servers view: each server's state, memory and users.
import * as vscode from "vscode";
import { rowCommand } from "../commands/register";
import { type Server, SOURCE } from "../protocol";
import { Worktree } from "../worktree";
import type { Worktrees } from "../worktrees";

const MEASURE_EVERY_MS = 10_000;

type ServerNode = { worktree: Worktree; server: Server };
type Node = Worktree | ServerNode | { user: string; icon: string };

export function registerServers(worktrees: Worktrees): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  /** The bytes of each process with its descendants, by pid. */
  let memory: Record<number, number | undefined> = {};
  let shown = "";

  function getChildren(parent?: Node): Node[] {
    if (!parent) return worktrees.all.length > 1 ? worktrees.all : worktrees.all.flatMap(getChildren);
    if (parent instanceof Worktree)
      return (parent.overview?.servers ?? []).map((server) => ({ worktree: parent, server }));
    if ("user" in parent) return [];
    return [
      ...parent.server.editorNames.map((user) => ({ user, icon: "window" })),
      ...(parent.worktree.overview?.agents ?? []).map((user) => ({ user, icon: "hubot" })),
    ];
  }

  function getTreeItem(node: Node): vscode.TreeItem {
    const { Expanded, None } = vscode.TreeItemCollapsibleState;
    if (node instanceof Worktree)
      return { id: node.root, label: node.name, tooltip: node.root, collapsibleState: Expanded };
    if ("user" in node) return { label: node.user, iconPath: new vscode.ThemeIcon(node.icon) };
    const { name, pid, state, command } = node.server;
    // This window's providers live in the children of the extension host.
    const bytes = pid ? memory[pid] : name === SOURCE ? memory[process.pid] : undefined;
    const headline = state.split(":")[0];
    const icon = headline === "running" ? "server-process" : headline === "failed" ? "error" : "loading~spin";
    const what =
      name === SOURCE
        ? "VS Code's own language providers, with the memory of its extensions' processes"
        : command.join(" ");
    return {
      label: name,
      description: [headline, ...(bytes ? [`${Math.round(bytes / 2 ** 20)} MiB`] : [])].join(" · "),
      tooltip: `${what}\n${state}${pid ? `, process ${pid}` : ""}`,
      iconPath: new vscode.ThemeIcon(icon),
      contextValue: "server",
      collapsibleState: getChildren(node).length > 0 ? Expanded : None,
    };
  }

  const treeDataProvider = { getChildren, getTreeItem, onDidChangeTreeData: changed.event };
  const view = vscode.window.createTreeView<Node>("pillion.servers", { treeDataProvider });

  async function measure(): Promise<void> {
    if (!view.visible || worktrees.all.length === 0) return;
    const servers = worktrees.all.flatMap(({ overview }) => overview?.servers ?? []).flatMap(({ pid }) => pid ?? []);
    const own = [process.pid, ...worktrees.all.flatMap(({ pid }) => pid ?? [])];
    const args = [...[process.pid, ...servers].map(String), ...own.map((pid) => `--without=${pid}`)];
    memory = await worktrees.binary
      .run(["resident", "--json", ...args])
      .then(({ stdout }) => JSON.parse(stdout) as typeof memory)
      .catch(() => ({}));
    changed.fire();
  }

  async function update(): Promise<void> {
    const now = JSON.stringify(worktrees.all.map(({ overview }) => [overview?.servers, overview?.agents]));
    if (now === shown) return;
    shown = now;
    changed.fire();
    await measure();
  }

  async function restart({ worktree, server }: ServerNode): Promise<void> {
    const { succeeded, stdout, stderr } = await worktrees.binary.run([
      "restart",
      "--root",
      worktree.root,
      "--",
      server.name,
    ]);
    if (!succeeded) throw new Error((stderr || stdout).trim());
  }

  const timer = setInterval(() => void measure(), MEASURE_EVERY_MS);
  return [
    view,
    changed,
    new vscode.Disposable(() => clearInterval(timer)),
    view.onDidChangeVisibility(measure),
    worktrees.onDidChange(update),
    rowCommand("restartServer", restart),
  ];
}
