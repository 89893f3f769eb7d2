// Waits until VS Code's file watcher has seen what the daemon's has, since extensions learn from it that a file is new,
// gone or reconfigured.
import * as vscode from "vscode";
import type { CancellationToken } from "vscode-jsonrpc/node";
import { isWithin } from "../paths";
import { until } from "./waiting";

/** No event ever comes for a file that `files.watcherExclude` covers. */
const PATIENCE_MS = 4_000;

/** The daemon is usually first, but not always. */
const EARLY_MS = 100;

/** Extensions gather events before they pass them on: TypeScript for 100 ms. */
const PASSED_ON_MS = 150;

export class Watcher implements vscode.Disposable {
  private readonly watcher = vscode.workspace.createFileSystemWatcher("**");
  /** When the daemon told of each file that VS Code has not reported. */
  private readonly awaited = new Map<string, number>();
  private readonly recent = new Map<string, number>();
  private passedOnAt = 0;

  constructor(private readonly folders: vscode.Uri[]) {
    const { onDidCreate, onDidChange, onDidDelete } = this.watcher;
    onDidChange((uri) => this.seen(uri, false));
    onDidCreate((uri) => this.seen(uri, true));
    onDidDelete((uri) => this.seen(uri, true));
  }

  expect(uri: vscode.Uri): void {
    if (!this.folders.some((folder) => isWithin(uri, folder))) return;
    const [key, now] = [uri.toString(), Date.now()];
    prune(this.awaited, now - PATIENCE_MS);
    this.awaited.delete(key);
    if ((this.recent.get(key) ?? 0) < now - EARLY_MS) this.awaited.set(key, now);
    else this.passedOnAt = now + PASSED_ON_MS;
  }

  async catchUp(token: CancellationToken): Promise<void> {
    const asked = Date.now();
    // What changes after the question is not waited for, or a busy log file would hold up every answer.
    await until(asked + PATIENCE_MS, token, () => {
      prune(this.awaited, Date.now() - PATIENCE_MS);
      return (this.awaited.values().next().value ?? Infinity) > asked;
    });
    await until(this.passedOnAt, token, () => false);
  }

  dispose(): void {
    this.watcher.dispose();
  }

  /** A folder's creation or deletion may be the only event for its files. */
  private seen(uri: vscode.Uri, mayBeFolder: boolean): void {
    const [key, now] = [uri.toString(), Date.now()];
    prune(this.recent, now - EARLY_MS);
    this.recent.delete(key);
    this.recent.set(key, now);
    const covered =
      this.awaited.has(key) || !mayBeFolder
        ? [key]
        : [...this.awaited.keys()].filter((file) => file.startsWith(`${key}/`));
    for (const file of covered) if (this.awaited.delete(file)) this.passedOnAt = now + PASSED_ON_MS;
  }
}

/** The entries are in order of time. */
function prune(times: Map<string, number>, before: number): void {
  for (const [key, time] of times) {
    if (time >= before) break;
    times.delete(key);
  }
}
