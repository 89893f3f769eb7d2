// The Review view: the files with pending hunks, by turn, newest first.
import * as path from "node:path";
import * as vscode from "vscode";
import type { Hunk, Pending } from "../protocol";
import { count } from "../words";
import type { Worktree } from "../worktree";
import type { Worktrees } from "../worktrees";
import { allPending, type Chosen, hunksOf, pendingIn } from "./pending";

/** A turn with its files, or one of those. */
interface Node extends Chosen {
  turn: string;
  isFile: boolean;
}

/** Where no hook reports prompts, an author's work counts as one turn. */
const turnOf = ({ turn, author }: Hunk) => turn?.id ?? author.name ?? author.kind;

export function registerReviewView(worktrees: Worktrees): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  const getChildren = (parent?: Node): Node[] =>
    parent ? parent.files.map((file) => ({ ...parent, files: [file], isFile: true })) : worktrees.all.flatMap(turnsOf);
  const view = vscode.window.createTreeView<Node>("pillion.review", {
    treeDataProvider: { getChildren, getTreeItem, onDidChangeTreeData: changed.event },
  });
  let shown: Pending[] = [];

  function noteEditor(): void {
    const uri = vscode.window.activeTextEditor?.document.uri;
    void vscode.commands.executeCommand("setContext", "pillion.fileHasHunks", !!uri && !!pendingIn(worktrees, uri));
  }

  function update(): void {
    const files = worktrees.all.flatMap((worktree) => [...worktree.review.values()]);
    if (files.length === shown.length && files.every((file, index) => file === shown[index])) return;
    shown = files;
    const value = files.reduce((sum, { hunks }) => sum + hunks.length, 0);
    view.badge = value > 0 ? { value, tooltip: `${count(value, "hunk")} to review` } : undefined;
    view.description = value > 0 ? count(value, "hunk") : "";
    void vscode.commands.executeCommand("setContext", "pillion.hasHunks", value > 0);
    noteEditor();
    changed.fire();
  }

  return [changed, view, worktrees.onDidChange(update), vscode.window.onDidChangeActiveTextEditor(noteEditor)];
}

function turnsOf(worktree: Worktree): Node[] {
  const all = allPending(worktree);
  const turns = new Set(
    hunksOf(all)
      .sort((a, b) => b.revision - a.revision)
      .map(turnOf),
  );
  return [...turns].map((turn) => {
    const files = all.files.map((file) => ({ ...file, hunks: file.hunks.filter((hunk) => turnOf(hunk) === turn) }));
    return { worktree, turn, isFile: false, files: files.filter(({ hunks }) => hunks.length > 0) };
  });
}

function getTreeItem(node: Node): vscode.TreeItem {
  const {
    worktree,
    turn,
    files: [file],
  } = node;
  const hunks = hunksOf(node);
  const [first] = hunks;
  if (!file || !first) return {};
  const size = count(hunks.length, "hunk");
  if (!node.isFile) {
    const who = first.author.name ?? "unknown";
    return {
      id: JSON.stringify([worktree.root, turn]),
      label: first.turn?.prompt ?? who,
      description: first.turn ? `${who} · ${size}` : size,
      iconPath: new vscode.ThemeIcon("sparkle", new vscode.ThemeColor("pillion.agentMark")),
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    };
  }
  const uri = worktree.uri(file.path);
  const selection = new vscode.Range(first.line - 1, 0, first.line - 1, 0);
  const parts = [path.posix.dirname(file.path), file.deleted ? "deleted" : file.created ? "added" : size];
  return {
    id: JSON.stringify([worktree.root, turn, file.path]),
    // Under another scheme it gets its icon, but not git's marks.
    resourceUri: uri.with({ scheme: "pillion" }),
    description: parts.filter((part) => part !== ".").join(" · "),
    tooltip: `${file.path}: ${size}`,
    contextValue: "file",
    command: file.deleted
      ? { command: "pillion.compareHunk", title: "Compare", arguments: [node] }
      : { command: "vscode.open", title: "Open", arguments: [uri, { selection }] },
  };
}
