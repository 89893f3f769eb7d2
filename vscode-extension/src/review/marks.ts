// Draws the hunks that await review in their editors: the new lines, the old text, and Keep and Undo above each.
import * as vscode from "vscode";
import type { Hunk } from "../protocol";
import { count } from "../words";
import type { Worktrees } from "../worktrees";
import { type Chosen, pendingIn, rangeOf, sourceOf } from "./pending";

const MAX_OLD_TEXT = 120;

export function registerMarks(worktrees: Worktrees, context: vscode.ExtensionContext): vscode.Disposable[] {
  const color = (id: string) => new vscode.ThemeColor(id);
  const icon = (theme: string) => ({ gutterIconPath: context.asAbsolutePath(`media/mark-${theme}.svg`) });
  const decorate = (options: vscode.DecorationRenderOptions) =>
    vscode.window.createTextEditorDecorationType({
      rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
      ...options,
    });
  const ruler = { overviewRulerColor: color("pillion.agentMark"), overviewRulerLane: vscode.OverviewRulerLane.Center };
  const marked = decorate({ light: icon("light"), dark: icon("dark"), ...ruler });
  // High-contrast themes have a border in place of the background.
  const added = decorate({
    isWholeLine: true,
    backgroundColor: color("diffEditor.insertedLineBackground"),
    outline: "1px dashed transparent",
    outlineColor: color("pillion.addedBorder"),
  });
  const removed = decorate({
    after: {
      color: color("descriptionForeground"),
      backgroundColor: color("diffEditor.removedLineBackground"),
      textDecoration: "line-through",
      margin: "0 0 0 3ch",
    },
  });
  const changed = new vscode.EventEmitter<void>();
  const drawn = new WeakMap<vscode.TextEditor, Hunk[] | undefined>();
  const isOn = () => vscode.workspace.getConfiguration("pillion").get("agentMarks") === true;

  function draw(editor: vscode.TextEditor): void {
    const { document } = editor;
    const file = isOn() ? pendingIn(worktrees, document.uri)?.file : undefined;
    // Until the daemon has caught up with the typing, the marks move with the text.
    if ((file && file.version !== document.version) || drawn.get(editor) === file?.hunks) return;
    drawn.set(editor, file?.hunks);
    const hunks = file?.hunks ?? [];
    const mark = (hunk: Hunk) => {
      const { start, end } = rangeOf(hunk, document);
      // Only the first character has the hover, so that it does not crowd the language's own.
      return { range: new vscode.Range(start, end.with(undefined, 0)), hoverMessage: hoverOf(hunk) };
    };
    const oldText = (hunk: Hunk) => {
      const { end } = document.lineAt(rangeOf(hunk, document).start.line).range;
      const text = hunk.old.trim().replace(/\s*\n\s*/g, " ⏎ ");
      const contentText = text.length > MAX_OLD_TEXT ? `${text.slice(0, MAX_OLD_TEXT)}…` : text || "⏎";
      return {
        range: new vscode.Range(end, end),
        hoverMessage: hoverOf(hunk),
        renderOptions: { after: { contentText } },
      };
    };
    editor.setDecorations(marked, hunks.map(mark));
    editor.setDecorations(
      added,
      hunks.filter((hunk) => hunk.added > 0).map((hunk) => rangeOf(hunk, document)),
    );
    editor.setDecorations(removed, hunks.filter((hunk) => hunk.removed > 0).map(oldText));
    changed.fire();
  }

  function provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const found = isOn() ? pendingIn(worktrees, document.uri) : undefined;
    return (found?.file.hunks ?? []).flatMap((hunk) => {
      const chosen =
        found && ({ worktree: found.worktree, files: [{ ...found.file, hunks: [hunk] }] } satisfies Chosen);
      const lens = (title: string, command: string, tooltip: string) =>
        new vscode.CodeLens(rangeOf(hunk, document), { title, command, tooltip, arguments: [chosen] });
      const change = hunk.added === 0 ? `${count(hunk.removed, "line")} removed` : `+${hunk.added} −${hunk.removed}`;
      return [
        lens("$(check)\u00a0Keep", "pillion.keepHunk", "Keep this change"),
        lens("$(discard)\u00a0Undo", "pillion.undoHunk", "Undo this change"),
        lens(
          `${hunk.author.name ?? "unknown"} ${change}`.replaceAll("$(", "\\$("),
          "pillion.compareHunk",
          sourceOf(hunk),
        ),
      ];
    });
  }

  const drawAll = () => vscode.window.visibleTextEditors.forEach(draw);
  return [
    marked,
    added,
    removed,
    changed,
    vscode.languages.registerCodeLensProvider(
      { scheme: "file" },
      { provideCodeLenses, onDidChangeCodeLenses: changed.event },
    ),
    worktrees.onDidChange(drawAll),
    vscode.window.onDidChangeVisibleTextEditors(drawAll),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("pillion.agentMarks") && drawAll()),
  ];
}

function hoverOf(hunk: Hunk): vscode.MarkdownString {
  const hover = new vscode.MarkdownString().appendText(sourceOf(hunk));
  const old = hunk.old.trimEnd().replace(/^/gm, "-");
  return hunk.removed > 0 ? hover.appendCodeblock(old, "diff") : hover;
}
