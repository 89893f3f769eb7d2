// The Timeline view: transactions and checkpoints, newest first, each with its files.
import * as path from "node:path";
import * as vscode from "vscode";
import { EDITOR, type Entry, type Files, type FileStatus } from "../protocol";
import { count } from "../words";
import { Worktree } from "../worktree";
import type { Worktrees } from "../worktrees";

/** An entry, or with `file` one of its files. */
export interface Item {
  worktree: Worktree;
  entry: Entry;
  file?: [path: string, status: FileStatus];
}

type Node = Worktree | Item | { unlisted: number };

const ICONS: Record<string, string> = {
  revert: "discard",
  rename: "replace-all",
  create_file: "new-file",
  delete_file: "trash",
};

export function registerTimeline(worktrees: Worktrees): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  let shown: Entry[][] = [];

  async function getChildren(parent?: Node): Promise<Node[]> {
    if (!parent) return worktrees.all.length === 1 ? getChildren(worktrees.all[0]) : worktrees.all;
    if (parent instanceof Worktree) return parent.timeline.map((entry) => ({ worktree: parent, entry }));
    if ("unlisted" in parent || parent.file) return [];
    const { listed, total } = await filesOf(parent);
    return [
      ...listed.map((file) => ({ ...parent, file })),
      ...(total > listed.length ? [{ unlisted: total - listed.length }] : []),
    ];
  }

  function update(): void {
    const now = worktrees.all.map(({ timeline }) => timeline);
    if (now.length !== shown.length || now.some((timeline, index) => timeline !== shown[index])) changed.fire();
    shown = now;
  }

  const treeDataProvider = { getChildren, getTreeItem, onDidChangeTreeData: changed.event };
  return [
    changed,
    vscode.window.createTreeView<Node>("pillion.timeline", { treeDataProvider }),
    worktrees.onDidChange(update),
  ];
}

/** A transaction's files, or those that have changed since a checkpoint. */
export async function filesOf({ worktree, entry }: Item): Promise<Files> {
  return entry.files ?? worktree.request<Files>("pillion/filesSince", { id: entry.id });
}

export function describe({ id, title, files, author, time }: Entry): {
  icon: string;
  label: string;
  description: string;
} {
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  const when = new Date(time).toLocaleString(vscode.env.language, {
    timeStyle: "short",
    dateStyle: isToday ? undefined : "medium",
  });
  const who = author.kind === "person" && author.name === EDITOR ? "you" : (author.name ?? author.kind);
  const description = `${id} · ${who} · ${when}`;
  if (!files) return { icon: "bookmark", label: title || "checkpoint", description };
  const only = files.total === 1 ? files.listed[0]?.[0] : undefined;
  const label = `${title.replaceAll("_", " ")}: ${only ? path.posix.basename(only) : count(files.total, "file")}`;
  return { icon: ICONS[title] ?? "edit", label, description };
}

function getTreeItem(node: Node): vscode.TreeItem {
  const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  if (node instanceof Worktree)
    return { id: node.root, label: node.name, tooltip: node.root, collapsibleState: Expanded };
  if ("unlisted" in node) return { label: `… and ${count(node.unlisted, "more file")}` };
  const { worktree, entry, file } = node;
  const id = JSON.stringify([worktree.root, entry.id, file?.[0]]);
  const command = { command: "pillion.openChanges", title: "Open Changes", arguments: [node] };
  if (file) {
    const folder = path.posix.dirname(file[0]);
    const description = [folder, file[1]].filter((part) => part !== "." && part !== "modified").join(" · ");
    // Under another scheme it gets its icon, but not git's marks, which are about another comparison.
    const resourceUri = worktree.uri(file[0]).with({ scheme: "pillion" });
    return { id, command, resourceUri, description, tooltip: `${file[0]}: ${file[1]}`, contextValue: "file" };
  }
  const { icon, label, description } = describe(entry);
  const color = entry.author.kind === "agent" ? new vscode.ThemeColor("pillion.agentMark") : undefined;
  const iconPath = new vscode.ThemeIcon(icon, color);
  return {
    id,
    command,
    label,
    description,
    iconPath,
    tooltip: `${label}\n${description}`,
    contextValue: "entry",
    collapsibleState: Collapsed,
  };
}
