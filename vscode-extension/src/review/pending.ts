// Finds the hunks that await review, and words them.
import * as vscode from "vscode";
import type { Hunk, Pending } from "../protocol";
import type { Worktree } from "../worktree";
import type { Worktrees } from "../worktrees";

/** Some hunks of some files, as they were shown. */
export interface Chosen {
  worktree: Worktree;
  files: Pending[];
}

export function pendingIn(worktrees: Worktrees, uri: vscode.Uri): { worktree: Worktree; file: Pending } | undefined {
  const worktree = uri.scheme === "file" ? worktrees.of(uri) : undefined;
  const file = worktree?.review.get(worktree.pathOf(uri));
  return worktree && file && { worktree, file };
}

/** In order of path. */
export function allPending(worktree: Worktree): Chosen {
  return { worktree, files: [...worktree.review.values()].sort((a, b) => (a.path < b.path ? -1 : 1)) };
}

export function hunksOf({ files }: Chosen): Hunk[] {
  return files.flatMap(({ hunks }) => hunks);
}

/** Removed lines are shown on the line that follows them. */
export function rangeOf({ line, added }: Hunk, document: vscode.TextDocument): vscode.Range {
  const at = (line: number) => document.lineAt(Math.min(line, document.lineCount) - 1).range;
  return at(line).union(at(line + Math.max(added, 1) - 1));
}

export function sourceOf({ author, cause, turn }: Hunk): string {
  return `${author.name ?? "Unknown"}: ${cause}${turn ? `, on “${turn.prompt}”` : ""}`;
}
