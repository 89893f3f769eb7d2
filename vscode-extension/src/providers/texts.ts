// Makes sure that VS Code holds the texts that an agent's question is about. It reloads a changed file in its own time,
// and the person may type meanwhile.
import * as vscode from "vscode";
import type { CancellationToken } from "vscode-jsonrpc/node";
import { fileName, isWithin } from "../paths";
import { notReady, until, unserved } from "./waiting";

/** How long VS Code gets to reload a file. It never does for one that `files.watcherExclude` covers. */
const RELOAD_MS = 15_000;

interface Expected {
  uri: vscode.Uri;
  text: string;
  /** When the wait for it began. */
  since?: number;
  /** The document that was last seen to hold it. */
  match?: { document: vscode.TextDocument; version: number };
}

export class Texts {
  private readonly expected = new Map<string, Expected>();
  private readonly deleted = new Set<string>();
  /** The languages of deleted files' documents, while those are kept from their extensions. */
  private readonly parked = new Map<vscode.TextDocument, string>();
  private unparking = Promise.resolve();

  constructor(private readonly folders: vscode.Uri[]) {}

  expect(uri: vscode.Uri, text: string): void {
    this.expected.set(uri.toString(), { uri, text });
  }

  /** With no URI, every text. */
  forget(uri?: vscode.Uri): void {
    if (uri) this.expected.delete(uri.toString());
    else this.expected.clear();
  }

  noteChange(uri: vscode.Uri, exists: boolean): void {
    if (exists) this.deleted.delete(uri.toString());
    else if (openDocument(uri.toString())) this.deleted.add(uri.toString());
    if (exists && this.parked.size > 0) this.unparking = this.unparking.then(() => this.unpark(uri.toString()));
  }

  /** Opens the documents, without showing them, and waits for their reloads. */
  async catchUp(target: vscode.TextDocument, token: CancellationToken): Promise<void> {
    await this.unparking;
    await this.hideDeleted(target);
    const awaitText = async (expected: Expected) => {
      const document = await open(expected.uri);
      // Typing is judged after the answer, and only in the files that the answer names.
      const isSettled = () => holds(document, expected) || document.isDirty;
      if (!(await until((expected.since ??= Date.now()) + RELOAD_MS, token, isSettled))) {
        throw unserved(`holds another text of ${fileName(expected.uri)} than the disk does`);
      }
    };
    // Once VS Code has dropped a document, its extension reads the disk again.
    const isDropped = ({ uri, match }: Expected) => match && !openDocument(uri.toString());
    const isRelevant = ({ uri }: Expected) => this.folders.some((folder) => isWithin(uri, folder));
    await Promise.all(
      [...this.expected.values()].filter((each) => isRelevant(each) && !isDropped(each)).map(awaitText),
    );
  }

  /** Gives a check that fails unless these files have held the agent's texts from now until it is called. */
  watch(): (files: string[]) => void {
    const versions = new Map(vscode.workspace.textDocuments.map((document) => [document, document.version]));
    return (files) => {
      for (const uri of new Set(files)) {
        const [document, expected] = [openDocument(uri), this.expected.get(uri)];
        if (!document) continue;
        const isUnmoved = (versions.get(document) ?? document.version) === document.version;
        if (!isUnmoved || (expected ? !holds(document, expected) : document.isDirty)) {
          throw notReady(`has a newer text of ${fileName(document.uri)}, most likely as the person is typing`);
        }
      }
    };
  }

  /**
   * While a deleted file has a document, its extension goes on resolving imports of it. No API closes a document, but
   * one in plain text is closed for that extension.
   */
  private async hideDeleted(target: vscode.TextDocument): Promise<void> {
    for (const uri of this.deleted) {
      const document = openDocument(uri);
      if (document && !document.isDirty && !this.parked.has(document)) {
        if (!hasTab(uri)) {
          this.parked.set(document, document.languageId);
          await vscode.languages.setTextDocumentLanguage(document, "plaintext");
        } else if (family(document) === family(target)) {
          throw unserved(`still has the deleted ${fileName(document.uri)} in a tab`);
        }
      }
      if (!document) this.deleted.delete(uri);
    }
    for (const document of this.parked.keys()) if (document.isClosed) this.parked.delete(document);
  }

  private async unpark(uri: string): Promise<void> {
    const document = openDocument(uri);
    const language = document && this.parked.get(document);
    if (!language) return;
    this.parked.delete(document);
    await vscode.languages.setTextDocumentLanguage(document, language).then(undefined, () => undefined);
  }
}

export async function open(uri: vscode.Uri): Promise<vscode.TextDocument> {
  try {
    return openDocument(uri.toString()) ?? (await vscode.workspace.openTextDocument(uri));
  } catch {
    throw unserved(`cannot open ${fileName(uri)}`);
  }
}

function openDocument(uri: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri);
}

function hasTab(uri: string): boolean {
  const inputs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ input }) => input));
  return inputs.some((input) => input instanceof vscode.TabInputText && input.uri.toString() === uri);
}

/** Languages of one family can import each other. */
function family({ languageId }: vscode.TextDocument): string {
  return languageId.replace(/^(type|java)script(react)?$/, "script");
}

function holds(document: vscode.TextDocument, expected: Expected): boolean {
  const { version } = document;
  if (expected.match?.document === document && expected.match.version === version) return true;
  const text = document.getText();
  // VS Code evens out line endings, and reads a legacy encoding as UTF-8, which keeps each character's place.
  const isMisread = text.includes("\ufffd");
  const even = (text: string) => {
    const lines = text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
    return isMisread ? lines.replace(/[\u0080-\uffff]/g, "?") : lines;
  };
  if (even(text) !== even(expected.text)) return false;
  [expected.match, expected.since] = [{ document, version }, undefined];
  return true;
}
