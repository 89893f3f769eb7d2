// Lists the code actions whose edits can be handed to the daemon. One that only runs a command would write past the
// journal, or ask the person something.
import * as vscode from "vscode";
import type * as lsp from "vscode-languageserver-types";
import { type Changes, fromWorkspaceEdit, toRange } from "./convert";

const MOST_RESOLVED = 50;

export interface Action {
  title: string;
  kind?: string;
  isPreferred?: boolean;
  edit: { documentChanges: Changes };
}

export async function codeActions(
  document: vscode.TextDocument,
  range: vscode.Range,
  proven: lsp.Diagnostic[],
): Promise<Action[]> {
  // Providers fix only the diagnostics that VS Code holds, and it holds none for a file without a tab.
  const held = vscode.languages.getDiagnostics(document.uri);
  const lacking = proven
    .map(toDiagnostic)
    .filter((one) => !held.some((other) => other.range.isEqual(one.range) && other.code === one.code));
  const lent = vscode.languages.createDiagnosticCollection();
  try {
    if (lacking.length > 0) lent.set(document.uri, lacking);
    const args = [document.uri, range, undefined, MOST_RESOLVED];
    const actions = await vscode.commands.executeCommand<vscode.CodeAction[] | undefined>(
      "vscode.executeCodeActionProvider",
      ...args,
    );
    return (actions ?? []).flatMap(({ title, kind, isPreferred, edit }) => {
      const documentChanges = edit && fromWorkspaceEdit(edit);
      return documentChanges?.length ? { title, kind: kind?.value, isPreferred, edit: { documentChanges } } : [];
    });
  } finally {
    lent.dispose();
  }
}

/** As a hint, which the Problems view does not list. */
function toDiagnostic({ range, message, code }: lsp.Diagnostic): vscode.Diagnostic {
  const text = typeof message === "string" ? message : message.value;
  return Object.assign(new vscode.Diagnostic(toRange(range), text, vscode.DiagnosticSeverity.Hint), { code });
}
