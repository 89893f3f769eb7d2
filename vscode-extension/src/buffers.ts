// Shares a worktree's open documents with its daemon, and takes an agent's edits into them.
import * as vscode from "vscode";
import type { MessageConnection } from "vscode-jsonrpc/node";
import type * as lsp from "vscode-languageserver-types";
import { fromRange, toRange } from "./providers/convert";

/** VS Code reports a first keystroke as it does a reload, and says that the document is dirty just afterwards. */
const DIRTY_FOLLOWS_MS = 50;

interface Shared {
  /** Changes that may yet turn out to be a reload. */
  held: object[];
  timer?: NodeJS.Timeout;
}

export class Buffers implements vscode.Disposable {
  private readonly shared = new Map<vscode.TextDocument, Shared>();
  private readonly subscriptions: vscode.Disposable[];

  constructor(
    connection: MessageConnection,
    private readonly notify: (method: string, params: object) => void,
    private readonly holds: (file: vscode.Uri) => boolean,
  ) {
    const { workspace, window } = vscode;
    const openAll = () => workspace.textDocuments.forEach((document) => this.offer(document));
    this.subscriptions = [
      workspace.onDidOpenTextDocument((document) => this.offer(document)),
      window.onDidChangeVisibleTextEditors(openAll),
      workspace.onDidChangeTextDocument((event) => this.changed(event)),
      workspace.onDidSaveTextDocument((document) => this.saved(document)),
      workspace.onDidCloseTextDocument((document) => this.closed(document)),
      connection.onRequest("workspace/applyEdit", ({ edit }: { edit: lsp.WorkspaceEdit }) => this.apply(edit)),
      connection.onRequest("pillion/save", () => this.saveAll()),
    ];
    openAll();
  }

  /** Sends a document that someone sees or has typed in. Those that were opened only to answer an agent add nothing. */
  offer(document: vscode.TextDocument): void {
    const isSeen = () => vscode.window.visibleTextEditors.some((editor) => editor.document === document);
    if (!this.shared.has(document) && this.holds(document.uri) && (document.isDirty || isSeen())) this.open(document);
  }

  /** Saves the worktree's unsaved files. */
  async saveAll(): Promise<null> {
    const unsaved = [...this.shared.keys()].filter((document) => document.isDirty);
    await Promise.allSettled(unsaved.map((document) => document.save()));
    return null;
  }

  dispose(): void {
    this.subscriptions.forEach((subscription) => void subscription.dispose());
    this.shared.forEach(({ timer }) => clearTimeout(timer));
  }

  /** The baseline tells the daemon that nobody typed this text, even if the disk has already moved on. */
  private open(document: vscode.TextDocument): void {
    const { languageId, version } = document;
    const text = document.getText();
    this.shared.set(document, { held: [] });
    this.notify("textDocument/didOpen", {
      textDocument: { uri: document.uri.toString(), languageId, version, text },
      pillionBaseline: document.isDirty ? undefined : text,
    });
  }

  private changed({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    const shared = this.shared.get(document);
    if (!shared) return this.offer(document);
    if (contentChanges.length > 0) {
      shared.held.push({
        textDocument: { uri: document.uri.toString(), version: document.version },
        contentChanges: contentChanges.map(({ range, text }) => ({ range: fromRange(range), text })),
      });
    }
    if (document.isDirty) this.flush(shared);
    else if (shared.held.length > 0) shared.timer ??= setTimeout(() => this.open(document), DIRTY_FOLLOWS_MS);
  }

  private flush(shared: Shared): void {
    clearTimeout(shared.timer);
    shared.timer = undefined;
    shared.held.splice(0).forEach((change) => this.notify("textDocument/didChange", change));
  }

  private saved(document: vscode.TextDocument): void {
    const shared = this.shared.get(document);
    if (!shared) return;
    this.flush(shared);
    // Typing during the save leaves a text that is not the one on disk.
    if (!document.isDirty) this.notify("textDocument/didSave", { textDocument: { uri: document.uri.toString() } });
  }

  private closed(document: vscode.TextDocument): void {
    const shared = this.shared.get(document);
    // A change of language is reported as a close and an open.
    if (!shared || !document.isClosed) return;
    clearTimeout(shared.timer);
    this.shared.delete(document);
    this.notify("textDocument/didClose", { textDocument: { uri: document.uri.toString() } });
  }

  /** The daemon sends one file at a time. One workspace edit is one undo step, and moves no focus. */
  private async apply(edit: lsp.WorkspaceEdit): Promise<{ applied: boolean; failureReason?: string }> {
    const { textDocument, edits } = edit.documentChanges?.[0] as lsp.TextDocumentEdit;
    const uri = vscode.Uri.parse(textDocument.uri);
    const document = [...this.shared.keys()].find((open) => open.uri.toString() === uri.toString());
    if (document?.version !== textDocument.version) return { applied: false, failureReason: "its text has changed" };
    const change = new vscode.WorkspaceEdit();
    for (const { range, newText } of edits as lsp.TextEdit[]) change.replace(uri, toRange(range), newText);
    return { applied: await vscode.workspace.applyEdit(change) };
  }
}
