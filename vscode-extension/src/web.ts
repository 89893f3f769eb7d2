// The entry in a browser, where no process can run: outlines from the syntax engine, and a word on what needs the desktop.
import init, { extensions, outline } from "pillion-engine";
import * as vscode from "vscode";
import { command, inform } from "./commands/register";

/** Files can be a network request each, so a search reads only this many. */
const MOST_FILES = 500;
const MOST_FILE_BYTES = 1 << 20;
const READ_AT_ONCE = 16;

/** The browser has TypeScript's own provider for these. */
const BUILT_IN = /^[cm]?[jt]sx?$/;

interface Declaration {
  name: string;
  owner: string | null;
  kind: string;
  signature: string;
  parent: number | null;
  span: Span;
  nameSpan: Span;
}

type Span = [start: number, end: number];

const { SymbolKind } = vscode;
const KINDS = new Map(
  Object.entries({
    method: SymbolKind.Method,
    constructor: SymbolKind.Constructor,
    class: SymbolKind.Class,
    type: SymbolKind.Class,
    struct: SymbolKind.Struct,
    interface: SymbolKind.Interface,
    trait: SymbolKind.Interface,
    enum: SymbolKind.Enum,
    object: SymbolKind.Object,
    impl: SymbolKind.Object,
    module: SymbolKind.Module,
    suite: SymbolKind.Module,
    field: SymbolKind.Field,
    variant: SymbolKind.EnumMember,
    constant: SymbolKind.Constant,
    variable: SymbolKind.Variable,
  }),
);

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const { commands } = (context.extension.packageJSON as { contributes: { commands: { command: string }[] } })
    .contributes;
  const needsDesktop = () =>
    inform("This needs a process, which a browser cannot run. Open the folder in desktop VS Code or a remote window.");
  context.subscriptions.push(
    ...commands.map((each) => command(each.command.replace("pillion.", ""), needsDesktop)),
    vscode.window.registerTreeDataProvider("pillion.servers", { getChildren: () => [], getTreeItem: () => ({}) }),
  );
  await vscode.commands.executeCommand("setContext", "pillion.state", "web");

  await init({
    module_or_path: await vscode.workspace.fs.readFile(vscode.Uri.joinPath(context.extensionUri, "dist/engine.wasm")),
  });
  const pattern = `**/*.{${extensions()
    .filter((extension) => !BUILT_IN.test(extension))
    .join()}}`;
  const provideDocumentSymbols = (document: vscode.TextDocument) =>
    nest(declarations(document.uri, document.getText()));
  context.subscriptions.push(
    vscode.languages.registerDocumentSymbolProvider({ pattern }, { provideDocumentSymbols }, { label: "Pillion" }),
    ...searchWorkspace(pattern),
  );
}

function declarations(uri: vscode.Uri, text: string): { declaration: Declaration; symbol: vscode.DocumentSymbol }[] {
  const lineStarts = [0, ...[...text.matchAll(/\r\n?|\n/g)].map((ending) => ending.index + ending[0].length)];
  const position = (offset: number) => {
    let [line, beyond] = [0, lineStarts.length];
    while (beyond - line > 1) {
      const middle = (line + beyond) >> 1;
      if ((lineStarts[middle] ?? 0) <= offset) line = middle;
      else beyond = middle;
    }
    return new vscode.Position(line, offset - (lineStarts[line] ?? 0));
  };
  const range = ([start, end]: Span) => new vscode.Range(position(start), position(end));
  return (JSON.parse(outline(uri.path, text)) as Declaration[]).map((declaration) => {
    const { name, signature, kind, span, nameSpan } = declaration;
    const symbol = new vscode.DocumentSymbol(
      name || "?",
      signature,
      KINDS.get(kind) ?? SymbolKind.Function,
      range(span),
      range(nameSpan),
    );
    return { declaration, symbol };
  });
}

function nest(all: ReturnType<typeof declarations>): vscode.DocumentSymbol[] {
  const top: vscode.DocumentSymbol[] = [];
  for (const { declaration, symbol } of all) (all[declaration.parent ?? -1]?.symbol.children ?? top).push(symbol);
  return top;
}

function searchWorkspace(pattern: string): vscode.Disposable[] {
  const known = new Map<string, Promise<vscode.SymbolInformation[]>>();
  const forget = (uri: vscode.Uri) => known.delete(uri.toString());
  const opened = (uri: vscode.Uri) =>
    vscode.workspace.textDocuments.find((open) => open.uri.toString() === uri.toString());
  let hasWarned = false;

  async function read(uri: vscode.Uri): Promise<vscode.SymbolInformation[]> {
    const decode = (bytes: Uint8Array) => (bytes.length > MOST_FILE_BYTES ? "" : new TextDecoder().decode(bytes));
    const text = opened(uri)?.getText() ?? (await vscode.workspace.fs.readFile(uri).then(decode, () => ""));
    return declarations(uri, text).map(
      ({ declaration, symbol }) =>
        new vscode.SymbolInformation(
          symbol.name,
          symbol.kind,
          declaration.owner ?? "",
          new vscode.Location(uri, symbol.selectionRange),
        ),
    );
  }

  function symbolsOf(uri: vscode.Uri): Promise<vscode.SymbolInformation[]> {
    const symbols = known.get(uri.toString()) ?? read(uri);
    known.set(uri.toString(), symbols);
    return symbols;
  }

  async function provideWorkspaceSymbols(
    query: string,
    token: vscode.CancellationToken,
  ): Promise<vscode.SymbolInformation[]> {
    const files = await vscode.workspace.findFiles(pattern, undefined, MOST_FILES + 1, token);
    if (files.length > MOST_FILES && !hasWarned) {
      hasWarned = true;
      inform(`In the browser, Pillion finds symbols in only ${MOST_FILES} files of this workspace.`);
    }
    const found: vscode.SymbolInformation[] = [];
    while (files.length > 0 && !token.isCancellationRequested) {
      const symbols = (await Promise.all(files.splice(0, READ_AT_ONCE).map(symbolsOf))).flat();
      for (const symbol of symbols) if (hasLetters(symbol.name, query)) found.push(symbol);
    }
    return found;
  }

  const watcher = vscode.workspace.createFileSystemWatcher(pattern);
  return [
    watcher,
    watcher.onDidChange(forget),
    watcher.onDidDelete(forget),
    vscode.workspace.onDidChangeTextDocument(({ document }) => forget(document.uri)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => forget(uri)),
    vscode.languages.registerWorkspaceSymbolProvider({ provideWorkspaceSymbols }),
  ];
}

/** In order, and in any case. VS Code ranks what is left. */
function hasLetters(name: string, query: string): boolean {
  let at = 0;
  return [...query.toLowerCase()].every((letter) => (at = name.toLowerCase().indexOf(letter, at) + 1) > 0);
}
