// Keeps, undoes, compares and steps through hunks. Each action names hunks by id, so that none is acted on unseen.
import * as vscode from "vscode";
import { command, inform, rowCommand } from "../commands/register";
import { fileName } from "../paths";
import type { Pending } from "../protocol";
import { count } from "../words";
import type { Worktree } from "../worktree";
import type { Worktrees } from "../worktrees";
import { allPending, type Chosen, hunksOf, pendingIn, rangeOf } from "./pending";

/** Of the text that a file would have without some hunks. */
const SCHEME = "pillion-before";

export function registerReviewCommands(worktrees: Worktrees): vscode.Disposable[] {
  const before = new Map<string, string>();

  function inEditor(isWhole: boolean): Chosen {
    const editor = vscode.window.activeTextEditor;
    const found = editor && pendingIn(worktrees, editor.document.uri);
    if (!editor || !found) throw new Error("This file has nothing to review.");
    const { document, selection } = editor;
    const hunks = found.file.hunks.filter((hunk) => isWhole || rangeOf(hunk, document).intersection(selection));
    if (hunks.length === 0) throw new Error("The cursor is in no hunk. Run “Pillion: Next Hunk”.");
    if (!isWhole && found.file.version !== document.version) throw new Error("The file has just changed. Try again.");
    return { worktree: found.worktree, files: [{ ...found.file, hunks }] };
  }

  async function keepAtCursor(chosen?: Chosen): Promise<void> {
    const hunks = chosen ?? inEditor(false);
    await keep(hunks);
    if (!chosen) await step(1, hunks);
  }

  async function undoAtCursor(chosen?: Chosen): Promise<void> {
    await undo(chosen ?? inEditor(false));
  }

  async function undoWithReason(chosen = inEditor(false)): Promise<void> {
    const reason = await vscode.window.showInputBox({ prompt: "Why? The agent is told." });
    if (reason !== undefined) await undo(chosen, reason);
  }

  /** Goes on into the next file, and around. */
  async function step(direction: 1 | -1, done?: Chosen): Promise<void> {
    const skipped = new Set(done && hunksOf(done).map(({ id }) => id));
    const places = worktrees.all
      .map(allPending)
      .flatMap(({ worktree, files }) =>
        files
          .filter(({ deleted }) => !deleted)
          .flatMap(({ path, hunks }) => hunks.map(({ id, line }) => ({ id, line: line - 1, uri: worktree.uri(path) }))),
      );
    const ordered = (direction > 0 ? places : places.reverse()).filter(({ id }) => !skipped.has(id));
    const editor = vscode.window.activeTextEditor;
    const isHere = ({ uri }: { uri: vscode.Uri }) => uri.toString() === editor?.document.uri.toString();
    const beyond = ordered.find((it) => isHere(it) && (it.line - (editor?.selection.start.line ?? 0)) * direction > 0);
    const next = beyond ?? ordered[ordered.map(isHere).lastIndexOf(true) + 1] ?? ordered[0];
    if (!next) return void vscode.window.setStatusBarMessage("$(check) Nothing more to review", 5000);
    await vscode.window.showTextDocument(next.uri, { selection: new vscode.Range(next.line, 0, next.line, 0) });
  }

  async function compare({ worktree, files: [file] }: Chosen = inEditor(true)): Promise<void> {
    if (!file) return;
    const uri = worktree.uri(file.path);
    const now = file.deleted ? "" : (await vscode.workspace.openTextDocument(uri)).getText();
    const old = uri.with({ scheme: SCHEME, query: String(Date.now()) });
    before.set(old.toString(), without(worktree.review.get(file.path) ?? file, now));
    const line = (file.hunks[0]?.line ?? 1) - 1;
    const [right, title] = [file.deleted ? uri.with({ scheme: SCHEME }) : uri, `${fileName(uri)} (to review)`];
    await vscode.commands.executeCommand("vscode.diff", old, right, title, {
      selection: new vscode.Range(line, 0, line, 0),
    });
  }

  const everything = (act: (chosen: Chosen) => Promise<void>) => () =>
    Promise.all(worktrees.all.map(allPending).map(act));
  return [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => before.get(uri.toString()) ?? "",
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => before.delete(uri.toString())),
    rowCommand("keepHunk", keepAtCursor),
    rowCommand("undoHunk", undoAtCursor),
    rowCommand("undoHunkWithReason", undoWithReason),
    command("keepFile", () => keep(inEditor(true))),
    command("undoFile", () => undo(inEditor(true))),
    command("keepAll", everything(keep)),
    command("undoAll", everything(undo)),
    command("nextHunk", () => step(1)),
    command("previousHunk", () => step(-1)),
    rowCommand("compareHunk", compare),
  ];
}

async function decide(worktree: Worktree, request: object): Promise<string | undefined> {
  const { text, data } = await worktree.call("review", request);
  if (data.error?.kind !== "conflict" || !data.error.message.startsWith("nothing was kept")) {
    if (data.error) throw new Error(data.error.message);
    return text;
  }
  vscode.window.setStatusBarMessage("$(warning) That hunk has changed or is already reviewed", 5000);
  return undefined;
}

async function keep(chosen: Chosen): Promise<void> {
  await decide(chosen.worktree, { keep: hunksOf(chosen).map(({ id }) => id) });
}

async function undo(chosen: Chosen, reason?: string): Promise<void> {
  const ids = hunksOf(chosen).map(({ id }) => id);
  const text = ids.length > 0 ? await decide(chosen.worktree, { undo: ids, reason }) : undefined;
  const errors = text && /; (\d+ new errors?)/.exec(text)?.[1];
  if (text)
    inform(`Undid ${count(ids.length, "hunk")}${errors ? `, which causes ${errors}` : ""}.`, {
      Redo: ["pillion.redo"],
    });
}

function without({ hunks }: Pending, text: string): string {
  const lines = text.split(/(?<=\n)/);
  for (const { line, added, old } of [...hunks].reverse()) lines.splice(line - 1, added, old);
  return lines.join("");
}
