// The commands for when something is wrong: logs, doctor and restart.
import * as vscode from "vscode";
import type { Worktrees } from "../worktrees";
import { command } from "./register";

export function registerSupport(worktrees: Worktrees): vscode.Disposable[] {
  const { binary, log } = worktrees;
  let report: vscode.OutputChannel | undefined;

  async function showDaemonLog(): Promise<void> {
    const worktree = await worktrees.choose();
    if (!worktree) return;
    const { stdout } = await binary.run(["status", "--json", "--root", worktree.root]);
    const { log: file, error } = JSON.parse(stdout) as { log: string; error?: { message: string } };
    if (error) throw new Error(error.message);
    await vscode.window.showTextDocument(vscode.Uri.file(file));
  }

  /** It needs no connection, as the lack of one may be what is wrong. */
  async function doctor(): Promise<void> {
    if (!vscode.workspace.isTrusted) throw new Error("Trust this workspace first.");
    report ??= vscode.window.createOutputChannel("Pillion Doctor");
    report.replace(`binary: ${binary.path}\n`);
    report.show(true);
    const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
    for (const folder of worktrees.all.length > 0 ? worktrees.all.map(({ root }) => root) : folders) {
      const { stdout, stderr } = await binary
        .run(["doctor"], folder)
        .catch((error: Error) => ({ stdout: error.message, stderr: `. ${binary.remedy}` }));
      report.appendLine(stdout + stderr);
    }
  }

  return [
    command("showLog", () => log.show(true)),
    command("showDaemonLog", showDaemonLog),
    command("doctor", doctor),
    command("restart", () => worktrees.restart()),
    new vscode.Disposable(() => report?.dispose()),
  ];
}
