// Opens the diff of a timeline item: a transaction's before and after, or a checkpoint against the files as they are.
import * as vscode from "vscode";
import { inform, rowCommand } from "../commands/register";
import { fileName } from "../paths";
import type { FileStatus } from "../protocol";
import type { Worktrees } from "../worktrees";
import { describe, filesOf, type Item } from "./timeline";

const SCHEME = "pillion";

interface Address {
  root: string;
  id: string;
  path: string;
  after: boolean;
}

export function registerDiffs(worktrees: Worktrees): vscode.Disposable[] {
  async function provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    if (!uri.query) return "";
    const { root, ...address } = JSON.parse(uri.query) as Address;
    await worktrees.ready();
    const worktree = worktrees.withRoot(root);
    if (!worktree) throw new Error(`${root} is not open in this window.`);
    return (
      (await worktree.request<string | null>("pillion/text", address)) ??
      `(not text, ${address.after ? "after" : "before"})`
    );
  }

  return [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, { provideTextDocumentContent }),
    rowCommand("openChanges", open),
  ];
}

async function open(item: Item): Promise<void> {
  const { entry } = item;
  const files = (item.file ? [item.file] : (await filesOf(item)).listed).map((file) => sides(item, file));
  const [first] = files;
  if (!first) return inform(`Nothing has changed since checkpoint ${entry.id}.`);
  const subject = entry.files ? entry.id : `since ${entry.id}`;
  if (files.length > 1)
    await vscode.commands.executeCommand("vscode.changes", `${describe(entry).label} (${subject})`, files);
  else await vscode.commands.executeCommand("vscode.diff", first[1], first[2], `${fileName(first[0])} (${subject})`);
}

function sides({ worktree, entry }: Item, [path, status]: [string, FileStatus]): [vscode.Uri, vscode.Uri, vscode.Uri] {
  const file = worktree.uri(path);
  const past = (after: boolean) => {
    const address: Address = { root: worktree.root, id: entry.id, path, after };
    return file.with({ scheme: SCHEME, query: JSON.stringify(address) });
  };
  const now = status === "deleted" ? file.with({ scheme: SCHEME }) : file;
  return [file, past(false), entry.files ? past(true) : now];
}
