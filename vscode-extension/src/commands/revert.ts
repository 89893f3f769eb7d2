// Checkpoints, and going back to one or taking one transaction out. A revert can itself be reverted, so none asks first.
import * as vscode from "vscode";
import { describe, type Item, revisionsOf } from "../views/timeline";
import { count } from "../words";
import type { Worktree } from "../worktree";
import type { Worktrees } from "../worktrees";
import { command, inform, rowCommand } from "./register";

const SECOND_CLICK_MS = 800;

interface Request {
  checkpointId: string;
  only?: boolean;
  paths?: string[];
  scope?: "all";
  force?: boolean;
}

interface Remark {
  path: string;
  reason: string;
}

interface Reverted {
  revision: number;
  files: unknown[];
  kept: Remark[];
  left: Remark[];
}

export function registerRevert(worktrees: Worktrees): vscode.Disposable[] {
  async function checkpoint(): Promise<void> {
    const worktree = await worktrees.choose();
    const note = worktree && (await vscode.window.showInputBox({ prompt: "A note for the checkpoint (optional)" }));
    if (!worktree || note === undefined) return;
    const { text, data } = await worktree.ask<{ notKept: string[]; unreadableFolders: string[] }>("checkpoint", {
      note,
    });
    if (data.notKept.length + data.unreadableFolders.length > 0) inform(`Made ${text}`);
    else vscode.window.setStatusBarMessage(`$(bookmark) Made ${text}`, 5000);
  }

  async function pickAndRevert(): Promise<void> {
    const worktree = await worktrees.choose();
    if (!worktree) return;
    if (worktree.timeline.length === 0) return inform("There is nothing to revert yet.");
    const items = worktree.timeline.map((entry) => {
      const { icon, label, description } = describe(entry);
      return { label, description, iconPath: new vscode.ThemeIcon(icon), entry };
    });
    const picked = await vscode.window.showQuickPick(items, {
      placeHolder: "Go back to a checkpoint, or undo one edit",
      matchOnDescription: true,
    });
    if (picked) await revertItem({ worktree, entry: picked.entry });
  }

  let justReverted: Item | undefined;

  /** A revert adds rows at the top, so a second click would land on a newer row, perhaps the revert itself. */
  async function revertOnce(item: Item): Promise<void> {
    if (justReverted && item.entry.revision >= justReverted.entry.revision) return;
    justReverted = item;
    const release = () => (justReverted = justReverted === item ? undefined : justReverted);
    await revertItem(item).finally(() => setTimeout(release, SECOND_CLICK_MS));
  }

  async function step(tool: "undo" | "redo", force = false): Promise<void> {
    const worktree = await worktrees.choose();
    if (!worktree) return;
    const { text, data } = await worktree.call<Reverted>(tool, { force });
    if (!data.error) {
      const [summary = ""] = text.split(/: r\d+ → |\n/);
      const left = data.left.length > 0 ? ` Could not revert ${named(data.left)}.` : "";
      return inform(`Pillion ${summary}.${left}`, tool === "undo" ? { Redo: ["pillion.redo"] } : {});
    }
    if (await insists(data.error.message)) await step(tool, true);
  }

  return [
    command("undo", () => step("undo")),
    command("redo", () => step("redo")),
    command("checkpoint", checkpoint),
    command("revert", pickAndRevert),
    rowCommand("revertItem", revertOnce),
    command("revertAs", revert),
  ];
}

function revertItem(item: Item): Promise<void> {
  const { worktree, entry, file } = item;
  const revisions = revisionsOf(item).map(({ id }) => id);
  if (revisions.length > 0) return revert(worktree, { checkpointId: revisions.join(", "), only: true });
  return revert(worktree, { checkpointId: entry.id, only: entry.files !== null, paths: file && [file[0]] });
}

async function revert(worktree: Worktree, request: Request): Promise<void> {
  const { data } = await worktree.call<Reverted>("revert", request);
  const canWiden = !request.only && !request.scope;
  const isBlocked = data.error
    ? data.error.message.includes("overlap")
    : data.files.length === 0 && data.kept.length > 0;
  if (canWiden && isBlocked) {
    const message = `Revert shell changes and saves since ${request.checkpointId} too?`;
    const detail = data.error
      ? "They overlap the agents' edits, so those cannot be reverted alone."
      : `No agent is known to have changed anything. Changed: ${named(data.kept)}.`;
    const isAgreed = await vscode.window.showWarningMessage(message, { modal: true, detail }, "Revert All");
    return isAgreed ? revert(worktree, { ...request, scope: "all" }) : undefined;
  }
  if (data.error)
    return (await insists(data.error.message)) ? revert(worktree, { ...request, force: true }) : undefined;
  const what = request.only ? request.checkpointId : `to ${request.checkpointId}`;
  const sentences = [
    data.files.length > 0 ? `Reverted ${what} in ${count(data.files.length, "file")}.` : `Nothing to revert ${what}.`,
  ];
  if (data.left.length > 0) sentences.push(`Could not revert ${named(data.left)}.`);
  if (data.kept.length > 0) sentences.push(`Kept other changes to ${named(data.kept)}.`);
  const again = (next: Request): [string, ...unknown[]] => ["pillion.revertAs", worktree, next];
  const mayWiden = canWiden && data.kept.length > 0;
  inform(sentences.join(" "), {
    ...(data.files.length > 0 && { Undo: again({ checkpointId: `r${data.revision}`, only: true }) }),
    ...(mayWiden && { "Revert Shell Changes and Saves Too": again({ ...request, scope: "all" }) }),
  });
}

/** Shows a refusal, and asks where `force` would overrule it. */
async function insists(message: string): Promise<boolean> {
  const [, reason] = /^nothing reverted: (.*) To go ahead, pass `force`\.$/s.exec(message) ?? [];
  const detail =
    reason ??
    message.replace(/^nothing reverted: /, "").replace("name the rest in `paths`", "revert the other files one by one");
  const choices = reason ? ["Revert Anyway"] : [];
  return (
    (await vscode.window.showWarningMessage("Nothing was reverted.", { modal: true, detail }, ...choices)) !== undefined
  );
}

function named(remarks: Remark[]): string {
  const first = remarks.slice(0, 3).map(({ path, reason }) => `${path} (${reason})`);
  return first.join(", ") + (remarks.length > 3 ? " and more" : "");
}
