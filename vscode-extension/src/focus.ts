// Tells the daemon what the person is looking at, and shows them a place for an agent.
import * as vscode from "vscode";
import { fromRange } from "./providers/convert";
import type { Worktree } from "./worktree";

const AFTER_MOVE_MS = 50;

type Position = Record<"line" | "character", number>;

export function reportFocus(worktree: Worktree, send: (focus: object) => unknown): vscode.Disposable[] {
  let timer: NodeJS.Timeout | undefined;
  let last: vscode.TextEditor | undefined;
  const isOwn = (uri: vscode.Uri) => uri.scheme === "file" && worktree.holds(uri);

  function report(): void {
    const active = vscode.window.activeTextEditor;
    // The person asks from a chat or a terminal, which may take the editor's place as the active tab.
    if (active?.document.uri.scheme === "file") last = active;
    const editor = last && !last.document.isClosed && isOwn(last.document.uri) ? last : undefined;
    const inputs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ input }) => input));
    const files = inputs.filter((input) => input instanceof vscode.TabInputText).filter(({ uri }) => isOwn(uri));
    send({
      textDocument: editor && { uri: editor.document.uri.toString() },
      range: editor && fromRange(editor.selection),
      tabs: files.map(({ uri }) => worktree.pathOf(uri)),
    });
  }

  function schedule(): void {
    clearTimeout(timer);
    timer = setTimeout(report, AFTER_MOVE_MS);
  }

  schedule();
  return [
    new vscode.Disposable(() => clearTimeout(timer)),
    vscode.window.onDidChangeActiveTextEditor(schedule),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => isOwn(textEditor.document.uri) && schedule()),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && schedule()),
    vscode.window.tabGroups.onDidChangeTabs(schedule),
  ];
}

/** The keyboard stays where it is, since the person may be typing. */
export async function showDocument(params: {
  uri: string;
  selection: Record<"start" | "end", Position>;
}): Promise<{ success: boolean }> {
  const { start, end } = params.selection;
  const selection = new vscode.Range(start.line, start.character, end.line, end.character);
  await vscode.window.showTextDocument(vscode.Uri.parse(params.uri), { selection, preserveFocus: true });
  return { success: true };
}
