// Answers the daemon as a language server would, from VS Code's providers. Nothing here shows an editor or moves focus.
import * as vscode from "vscode";
import { type CancellationToken, type MessageConnection, ResponseError } from "vscode-jsonrpc/node";
import type * as lsp from "vscode-languageserver-types";
import { reasonOf } from "../words";
import { codeActions } from "./actions";
import { type Changes, editedFiles, fromLocation, fromWorkspaceEdit, toPosition, toRange } from "./convert";
import { onceStarted, settledReferences } from "./extensions";
import { offer } from "./languages";
import { open, Texts } from "./texts";
import * as typescript from "./typescript";
import { confirmWindow, unserved } from "./waiting";
import { Watcher } from "./watcher";

const CAPABILITIES = {
  textDocumentSync: { openClose: true, change: 1 },
  referencesProvider: true,
  definitionProvider: true,
  implementationProvider: true,
  hoverProvider: true,
  renameProvider: true,
  codeActionProvider: true,
  diagnosticProvider: { interFileDependencies: true, workspaceDiagnostics: false },
};

const [CREATED, MODIFIED, DELETED] = [1, 2, 3];
/** The daemon asks this before each question, or batch of them. */
const READY = "pillion/ready";

const REQUEST_FAILED = -32803;

/** The fields that any of the requests has. */
interface Params {
  textDocument: { uri: string; text: string };
  contentChanges: [{ text: string }];
  position: lsp.Position;
  newName: string;
  range: lsp.Range;
  context: lsp.CodeActionContext;
}

type Handler<Result> = (document: vscode.TextDocument, params: Params, token: CancellationToken) => Promise<Result>;

export function serveProviders(connection: MessageConnection, folders: vscode.Uri[]): vscode.Disposable[] {
  const [texts, watcher] = [new Texts(folders), new Watcher(folders)];
  const uriOf = ({ textDocument }: Params) => vscode.Uri.parse(textDocument.uri);

  /** `filesOf` names the files whose texts the answer depends on. */
  function answer<Result>(method: string, handle: Handler<Result>, filesOf: (result: Result) => string[] = () => []) {
    connection.onRequest(method, async (params: Params, token: CancellationToken) => {
      if (method === READY) await confirmWindow(token);
      await watcher.catchUp(token);
      const document = await open(uriOf(params));
      await texts.catchUp(document, token);
      if (typescript.serves(document)) await typescript.confirmLoaded(document, token);
      const confirmTexts = texts.watch();
      const result = await handle(document, params, token);
      confirmTexts([document.uri.toString(), ...filesOf(result)]);
      return result;
    });
  }

  const located = (found: lsp.Location[]) => found.map(({ uri }) => uri);
  answer(READY, () => Promise.resolve(null));
  answer("textDocument/references", references, located);
  answer("textDocument/definition", locations("vscode.executeDefinitionProvider"), located);
  answer("textDocument/implementation", locations("vscode.executeImplementationProvider"), located);
  answer("textDocument/hover", afterStart(hover));
  answer("textDocument/rename", rename, ({ documentChanges }) => editedFiles(documentChanges));
  answer("textDocument/diagnostic", diagnostics);
  answer(
    "textDocument/codeAction",
    afterStart((document, { range, context }) => codeActions(document, toRange(range), context.diagnostics)),
    (actions) => actions.flatMap(({ edit }) => editedFiles(edit.documentChanges)),
  );

  connection.onRequest("initialize", () => {
    texts.forget();
    return { capabilities: CAPABILITIES };
  });
  connection.onNotification("pillion/restart", () => typescript.restart());
  connection.onNotification("textDocument/didOpen", (params: Params) =>
    texts.expect(uriOf(params), params.textDocument.text),
  );
  connection.onNotification("textDocument/didChange", (params: Params) =>
    texts.expect(uriOf(params), params.contentChanges[0].text),
  );
  connection.onNotification("textDocument/didClose", (params: Params) => texts.forget(uriOf(params)));
  connection.onNotification(
    "workspace/didChangeWatchedFiles",
    ({ changes }: { changes: { uri: string; type: number }[] }) => {
      const served = offer(folders).extensions;
      for (const { uri, type } of changes) {
        const file = vscode.Uri.parse(uri);
        texts.noteChange(file, type !== DELETED);
        if (type === CREATED) typescript.noteCreated(file);
        // The daemon names the new text of a changed source, and that is better proof.
        const isSource = served.includes(file.path.slice(file.path.lastIndexOf(".") + 1));
        if (type !== MODIFIED || !isSource) watcher.expect(file, type !== DELETED);
      }
    },
  );
  return [watcher];
}

function locations(command: string): Handler<lsp.Location[]> {
  return async (document, { position }, token) => {
    type Found = (vscode.Location | vscode.LocationLink)[] | undefined;
    const ask = async () => {
      const found = await vscode.commands.executeCommand<Found>(command, document.uri, toPosition(position));
      return (found ?? []).map(fromLocation);
    };
    if (!typescript.serves(document)) return onceStarted(document, token, ask);
    const found = await ask();
    // A server that dies during a question gives nothing too.
    return found.length > 0 ? found : typescript.confirmLoaded(document, token).then(ask);
  };
}

/** For questions that extensions of no language answer too, so that an answer shows nothing. */
function afterStart<Result>(handle: Handler<Result>): Handler<Result> {
  return async (document, params, token) => {
    if (!typescript.serves(document)) await onceStarted(document, token, () => Promise.resolve([]));
    return handle(document, params, token);
  };
}

const references: Handler<lsp.Location[]> = (document, params, token) => {
  const ask = () => locations("vscode.executeReferenceProvider")(document, params, token);
  return typescript.serves(document) ? ask() : settledReferences(document, token, ask);
};

const hover: Handler<lsp.Hover> = async ({ uri }, { position }) => {
  const hovers = await vscode.commands.executeCommand<vscode.Hover[]>(
    "vscode.executeHoverProvider",
    uri,
    toPosition(position),
  );
  return {
    contents: hovers.flatMap(({ contents }) => contents.map((part) => (typeof part === "string" ? part : part.value))),
  };
};

const rename: Handler<{ documentChanges: Changes }> = async (document, params, token) => {
  // An extension that is still loading would rename only the uses that it has found so far.
  if (!typescript.serves(document)) await references(document, params, token);
  const args = [document.uri, toPosition(params.position), params.newName];
  let edit: vscode.WorkspaceEdit | undefined;
  try {
    edit = await vscode.commands.executeCommand("vscode.executeDocumentRenameProvider", ...args);
  } catch (error) {
    if (reasonOf(error) !== "No result.") throw new ResponseError(REQUEST_FAILED, reasonOf(error));
  }
  const documentChanges = edit && fromWorkspaceEdit(edit);
  if (!documentChanges) throw unserved("gave no edit for this rename");
  return { documentChanges };
};

const diagnostics: Handler<{ kind: "full"; items: lsp.Diagnostic[] }> = async (document) => {
  if (!typescript.serves(document)) throw unserved(`cannot prove its diagnostics for ${document.languageId}`);
  return { kind: "full", items: await typescript.diagnostics(document) };
};
