// Turns VS Code's values into LSP's, and back.
import * as vscode from "vscode";
import type * as lsp from "vscode-languageserver-types";

export function toPosition({ line, character }: lsp.Position): vscode.Position {
  return new vscode.Position(line, character);
}

export function toRange({ start, end }: lsp.Range): vscode.Range {
  return new vscode.Range(toPosition(start), toPosition(end));
}

export function fromRange({ start, end }: vscode.Range): lsp.Range {
  return { start: { line: start.line, character: start.character }, end: { line: end.line, character: end.character } };
}

export function fromLocation(found: vscode.Location | vscode.LocationLink): lsp.Location {
  return "targetUri" in found
    ? { uri: found.targetUri.toString(), range: fromRange(found.targetSelectionRange ?? found.targetRange) }
    : { uri: found.uri.toString(), range: fromRange(found.range) };
}

export type Changes = NonNullable<lsp.WorkspaceEdit["documentChanges"]>;

/** A step of a workspace edit, as VS Code keeps it. */
type Step =
  | { _type: 1; from?: vscode.Uri; to?: vscode.Uri; options?: { ignoreIfExists?: boolean; contents?: unknown } }
  | { _type: 2; uri: vscode.Uri; edit: vscode.TextEdit }
  | { _type: 3 | 5 | 6 };

/**
 * Undefined for an edit that has no plain form, such as a snippet. The public `entries()` leaves out the files that an
 * edit creates, moves or deletes, and applying the rest alone would break the code.
 */
export function fromWorkspaceEdit(edit: vscode.WorkspaceEdit): Changes | undefined {
  const steps = (edit as { _allEntries?: () => Step[] })._allEntries?.();
  const changes: Changes = [];
  // All the edits of a file between two file operations are about the same text.
  const open = new Map<string, lsp.TextEdit[]>();
  for (const step of steps ?? []) {
    if (step._type === 2) {
      const uri = step.uri.toString();
      const edits = open.get(uri) ?? [];
      if (!open.has(uri)) changes.push({ textDocument: { uri, version: null }, edits });
      open.set(uri, edits);
      edits.push({ range: fromRange(step.edit.range), newText: step.edit.newText });
    } else if (step._type === 1 && !step.options?.contents) {
      const [from, to] = [step.from?.toString(), step.to?.toString()];
      open.clear();
      if (from && to) changes.push({ kind: "rename", oldUri: from, newUri: to });
      else if (to) changes.push({ kind: "create", uri: to, options: { ignoreIfExists: step.options?.ignoreIfExists } });
      else if (from) changes.push({ kind: "delete", uri: from });
    } else {
      return undefined;
    }
  }
  return steps && changes;
}

export function editedFiles(changes: Changes): string[] {
  return changes.flatMap((change) => ("textDocument" in change ? change.textDocument.uri : []));
}
