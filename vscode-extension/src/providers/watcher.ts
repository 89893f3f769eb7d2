// Waits until VS Code's file watcher has seen what the daemon's has, since extensions learn from it that a file is new,
// gone or reconfigured.
import { statSync } from "node:fs";
import * as vscode from "vscode";
import type { CancellationToken } from "vscode-jsonrpc/node";
import { isWithin } from "../paths";
import { until } from "./waiting";

/** No event ever comes for a file that `files.watcherExclude` covers. */
const PATIENCE_MS = 4_000;

/** Extensions gather events before they pass them on: TypeScript for 100 ms. */
const PASSED_ON_MS = 150;

/** By URI, in order of time. */
type Reports = Map<string, { time: number; exists: boolean }>;

export class Watcher implements vscode.Disposable {
  private readonly watcher = vscode.workspace.createFileSystemWatcher("**");
  /** What the daemon has reported and VS Code has not. */
  private readonly awaited: Reports = new Map();
  /** What VS Code has reported lately, as it is sometimes the first. */
  private readonly seen: Reports = new Map();
  private passedOnAt = 0;

  constructor(private readonly folders: vscode.Uri[]) {
    this.watcher.onDidChange((uri) => this.noteSeen(uri, true, false));
    this.watcher.onDidCreate((uri) => this.noteSeen(uri, true, true));
    this.watcher.onDidDelete((uri) => this.noteSeen(uri, false, true));
  }

  expect(uri: vscode.Uri, exists: boolean): void {
    if (!this.folders.some((folder) => isWithin(uri, folder))) return;
    const seen = this.seen.get(uri.toString());
    if (seen?.exists === exists && (!exists || changedAt(uri) <= seen.time)) {
      this.passedOnAt = Math.max(this.passedOnAt, seen.time + PASSED_ON_MS);
    } else {
      record(this.awaited, uri, exists);
    }
  }

  async catchUp(token: CancellationToken): Promise<void> {
    const asked = Date.now();
    // What changes after the question is not waited for, or a busy log file would hold up every answer.
    await until(asked + PATIENCE_MS, token, () => {
      prune(this.awaited);
      return (this.awaited.values().next().value?.time ?? Infinity) > asked;
    });
    await until(this.passedOnAt, token, () => false);
  }

  dispose(): void {
    this.watcher.dispose();
  }

  /** A folder's creation or deletion may be the only event for its files. */
  private noteSeen(uri: vscode.Uri, exists: boolean, mayBeFolder: boolean): void {
    record(this.seen, uri, exists);
    const key = uri.toString();
    const isFile = this.awaited.has(key) || !mayBeFolder;
    for (const file of isFile ? [key] : [...this.awaited.keys()].filter((file) => file.startsWith(`${key}/`))) {
      if (this.awaited.get(file)?.exists !== exists) continue;
      this.awaited.delete(file);
      this.passedOnAt = Date.now() + PASSED_ON_MS;
    }
  }
}

function record(reports: Reports, uri: vscode.Uri, exists: boolean): void {
  prune(reports);
  reports.delete(uri.toString());
  reports.set(uri.toString(), { time: Date.now(), exists });
}

function prune(reports: Reports): void {
  for (const [key, { time }] of reports) {
    if (time > Date.now() - PATIENCE_MS) break;
    reports.delete(key);
  }
}

function changedAt(file: vscode.Uri): number {
  try {
    return statSync(file.fsPath).ctimeMs;
  } catch {
    return Infinity;
  }
}
