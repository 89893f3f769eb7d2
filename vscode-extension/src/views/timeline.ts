// The Timeline view: transactions and checkpoints, newest first, each with its files. A turn holds its revisions.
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
  const changed = new vscode.EventEmitter<Node[] | undefined>();
  let shown: Entry[][] = [];
  /** The checkpoints that have been expanded. Their files change with any write, which adds no entry. */
  const expanded = new Set<Item>();
  let timer: NodeJS.Timeout | undefined;

  async function getChildren(parent?: Node): Promise<Node[]> {
    if (!parent) return worktrees.all.length === 1 ? getChildren(worktrees.all[0]) : worktrees.all;
    if (parent instanceof Worktree) {
      const ids = new Set(parent.timeline.map(({ id }) => id));
      const isTop = ({ id, turn, isTurn }: Entry) =>
        isTurn ? parent.timeline.some((entry) => entry.turn === id) : !turn || !ids.has(turn);
      return parent.timeline.filter(isTop).map((entry) => ({ worktree: parent, entry }));
    }
    if ("unlisted" in parent || parent.file) return [];
    if (parent.entry.isTurn) return revisionsOf(parent).map((entry) => ({ ...parent, entry }));
    if (!parent.entry.files) expanded.add(parent);
    const { listed, total } = await filesOf(parent);
    return [
      ...listed.map((file) => ({ ...parent, file })),
      ...(total > listed.length ? [{ unlisted: total - listed.length }] : []),
    ];
  }

  function update(): void {
    const now = worktrees.all.map(({ timeline }) => timeline);
    if (now.length === shown.length && now.every((timeline, index) => timeline === shown[index])) return;
    shown = now;
    expanded.clear();
    changed.fire(undefined);
  }

  function refreshLater(): void {
    clearTimeout(timer);
    timer = setTimeout(() => {
      // Asking would start a daemon that was stopped.
      const live = [...expanded].filter(({ worktree }) => worktree.overview);
      if (live.length > 0) changed.fire(live);
    }, 500);
  }

  const treeDataProvider = { getChildren, getTreeItem, onDidChangeTreeData: changed.event };
  return [
    changed,
    vscode.window.createTreeView<Node>("pillion.timeline", { treeDataProvider }),
    worktrees.onDidChange(update),
    worktrees.onDidChange(refreshLater),
    new vscode.Disposable(() => clearTimeout(timer)),
  ];
}

export function revisionsOf({ worktree, entry }: Item): Entry[] {
  return worktree.timeline.filter(({ turn }) => turn === entry.id);
}

/** A transaction's files, or those that have changed since a checkpoint. */
export async function filesOf({ worktree, entry }: Item): Promise<Files> {
  return entry.files ?? worktree.request<Files>("pillion/filesSince", { id: entry.id });
}

export function describe({ id, title, files, author, time, isTurn }: Entry): {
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
  if (isTurn) return { icon: "sparkle", label: title.replace(/^before: /, ""), description };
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
    collapsibleState: entry.isTurn && entry === worktree.timeline.find(({ isTurn }) => isTurn) ? Expanded : Collapsed,
  };
}
