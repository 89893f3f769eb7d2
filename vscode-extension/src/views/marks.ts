// Marks in the gutter the lines that an agent wrote.
import * as vscode from "vscode";
import { command } from "../commands/register";
import type { Worktree } from "../worktree";
import type { Worktrees } from "../worktrees";

/** Marks move with the text, so typing needs only a late correction. */
const AFTER_CHANGE_MS = 300;

interface Marks {
  version: number;
  marks: { line: number; revision: number }[];
}

export function registerMarks(worktrees: Worktrees, context: vscode.ExtensionContext): vscode.Disposable[] {
  const icon = (theme: string) => ({ gutterIconPath: context.asAbsolutePath(`media/mark-${theme}.svg`) });
  const decoration = vscode.window.createTextEditorDecorationType({
    light: icon("light"),
    dark: icon("dark"),
    overviewRulerColor: new vscode.ThemeColor("pillion.agentMark"),
    overviewRulerLane: vscode.OverviewRulerLane.Center,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
  const clearedKey = ({ root }: Worktree) => `marksCleared.1:${root}`;
  let timer: NodeJS.Timeout | undefined;

  async function mark(editor: vscode.TextEditor): Promise<void> {
    const { document } = editor;
    const worktree = worktrees.of(document.uri);
    const isOn = vscode.workspace.getConfiguration("pillion").get("agentMarks") === true;
    if (!isOn || !worktree?.timeline.some(({ author }) => author.kind === "agent"))
      return editor.setDecorations(decoration, []);
    // Asking would start a daemon that was stopped.
    if (!worktree.overview) return;
    const cleared = context.workspaceState.get<number>(clearedKey(worktree), 0);
    const since = cleared <= (worktree.timeline[0]?.revision ?? 0) ? cleared : 0;
    const found = await worktree.request<Marks | null>("pillion/marks", { uri: document.uri.toString(), since });
    if (found?.version !== document.version) return;
    const options = found.marks.map(({ line, revision }) => {
      const entry = worktree.timeline.find(({ id }) => id === `r${revision}`);
      const hoverMessage = new vscode.MarkdownString().appendText(
        `Written by ${entry?.author.name ?? "an agent"} in r${revision}`,
      );
      // Only the first character has the hover, so that it does not crowd the language's own.
      return { range: new vscode.Range(line, 0, line, 1), hoverMessage };
    });
    editor.setDecorations(decoration, options);
  }

  function schedule(): void {
    clearTimeout(timer);
    const markAll = () => vscode.window.visibleTextEditors.map((editor) => mark(editor).catch(() => undefined));
    timer = setTimeout(markAll, AFTER_CHANGE_MS);
  }

  async function clear(): Promise<void> {
    for (const worktree of worktrees.all)
      await context.workspaceState.update(clearedKey(worktree), worktree.timeline[0]?.revision);
    schedule();
  }

  return [
    decoration,
    new vscode.Disposable(() => clearTimeout(timer)),
    command("clearMarks", clear),
    worktrees.onDidChange(schedule),
    vscode.window.onDidChangeVisibleTextEditors(schedule),
    // A commit, which ends the marks, is often made in another window.
    vscode.window.onDidChangeWindowState(schedule),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === "file" && schedule()),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("pillion.agentMarks") && schedule(),
    ),
  ];
}
