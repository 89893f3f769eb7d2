// A language server for the faults that real ones cannot be made to show. Usage: scripted-server.mjs FOLDER
//
// It serves a toy language: `fn NAME` declares, `use NAME` is an error unless an open document declares NAME, and so
// is the word ERROR. FOLDER/script.mjs changes its behaviour at each start, each line added to FOLDER/orders is run as
// code, and FOLDER/log gets every message that it receives.

import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const folder = process.argv[2];
const log = (entry) => appendFileSync(join(folder, 'log'), `${JSON.stringify(entry)}\n`);
const awaitedReplies = new Map();
const cancellations = new Map();
let nextId = 0;

const server = {
  capabilities: {
    textDocumentSync: { openClose: true, change: 2, save: {} },
    hoverProvider: {},
    documentSymbolProvider: true,
    definitionProvider: true,
    referencesProvider: true,
    renameProvider: true,
  },
  /** `{text, version}` by URI. */
  documents: new Map(),
  /** By method. A request's handler gets its params and `{id, cancelled}`, a promise; it may throw `{code, message}`. */
  handlers: {},
  log,
  send(message) {
    const body = JSON.stringify({ jsonrpc: '2.0', ...message });
    process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  },
  notify: (method, params) => server.send({ method, params }),
  /** Resolves to the whole response. */
  request(method, params, id = nextId++) {
    server.send({ id, method, params });
    return new Promise((resolve) => awaitedReplies.set(id, resolve));
  },
  /** A promise that `open(name)` resolves, whichever comes first. */
  gate: (name) => gate(name).promise,
  open: (name) => gate(name).resolve(),
  /** Each match of `pattern` with the range of its last group. */
  matches: (uri, pattern) =>
    (server.documents.get(uri)?.text ?? '').split('\n').flatMap((content, line) =>
      [...content.matchAll(pattern)].map((match) => {
        const [name, character] = [match.at(-1), match.index + match[0].length];
        return { uri, name, range: { start: { line, character: character - name.length }, end: { line, character } } };
      }),
    ),
  diagnose(uri) {
    const declared = new Set(everywhere(/\bfn (\w+)/g).map(({ name }) => name));
    const undefinedUses = server.matches(uri, /\buse (\w+)/g).filter(({ name }) => !declared.has(name));
    return [
      ...server.matches(uri, /ERROR\w*/g).map(({ name, range }) => ({ range, severity: 1, message: name })),
      ...undefinedUses.map(({ name, range }) => ({ range, severity: 1, message: `undefined ${name}` })),
    ];
  },
  /** Runs after each open, change and close. */
  publish() {
    for (const [uri, { version }] of server.documents) {
      server.notify('textDocument/publishDiagnostics', { uri, version, diagnostics: server.diagnose(uri) });
    }
  },
};

const gates = new Map();
function gate(name) {
  if (!gates.has(name)) {
    const made = {};
    made.promise = new Promise((resolve) => (made.resolve = resolve));
    gates.set(name, made);
  }
  return gates.get(name);
}

const everywhere = (pattern) => [...server.documents.keys()].flatMap((uri) => server.matches(uri, pattern));

function occurrences({ textDocument, position }, prefix = '') {
  const holds = ({ range: { start, end } }) =>
    start.line === position.line && start.character <= position.character && position.character <= end.character;
  const word = server.matches(textDocument.uri, /\w+/g).find(holds);
  return word ? everywhere(new RegExp(`\\b${prefix}(${word.name})\\b`, 'g')) : [];
}

function offset(text, { line, character }) {
  const lines = text.split('\n');
  const before = lines.slice(0, line).reduce((sum, content) => sum + content.length + 1, 0);
  return Math.min(text.length, before + Math.min(character, lines[line]?.length ?? 0));
}

Object.assign(server.handlers, {
  initialize: () => ({ capabilities: server.capabilities, serverInfo: { name: 'scripted' } }),
  shutdown: () => null,
  exit: () => process.exit(0),
  '$/cancelRequest': ({ id }) => cancellations.get(id)?.(),
  'textDocument/didOpen'({ textDocument: { uri, text, version } }) {
    server.documents.set(uri, { text, version });
    server.publish(uri);
  },
  'textDocument/didChange'({ textDocument: { uri, version }, contentChanges }) {
    const apply = (old, { range, text }) =>
      range ? old.slice(0, offset(old, range.start)) + text + old.slice(offset(old, range.end)) : text;
    server.documents.set(uri, { text: contentChanges.reduce(apply, server.documents.get(uri).text), version });
    server.publish(uri);
  },
  'textDocument/didClose'({ textDocument: { uri } }) {
    server.documents.delete(uri);
    server.notify('textDocument/publishDiagnostics', { uri, diagnostics: [] });
    server.publish(uri);
  },
  'textDocument/diagnostic': ({ textDocument: { uri } }) => ({ kind: 'full', items: server.diagnose(uri) }),
  'textDocument/hover': ({ textDocument: { uri } }) => ({ contents: server.documents.get(uri)?.text ?? '' }),
  'textDocument/documentSymbol': ({ textDocument: { uri } }) =>
    server.matches(uri, /\bfn (\w+)/g).map(({ name, range }) => ({ name, kind: 12, range, selectionRange: range })),
  'textDocument/definition': (params) =>
    occurrences(params, 'fn ').map(({ uri, range }) => ({ targetUri: uri, targetRange: range, targetSelectionRange: range })),
  'textDocument/references': (params) => occurrences(params).map(({ uri, range }) => ({ uri, range })),
  'textDocument/rename'(params) {
    const found = occurrences(params);
    const changesOf = (uri) => ({
      textDocument: { uri, version: server.documents.get(uri).version },
      edits: found.filter((one) => one.uri === uri).map(({ range }) => ({ range, newText: params.newName })),
    });
    return { documentChanges: [...new Set(found.map(({ uri }) => uri))].map(changesOf) };
  },
});

async function receive(message) {
  log(message);
  const { id, method, params } = message;
  const handler = server.handlers[method];
  if (method === undefined) {
    awaitedReplies.get(id)?.(message);
  } else if (id === undefined) {
    handler?.(params);
  } else if (handler) {
    const cancelled = new Promise((resolve) => cancellations.set(id, resolve));
    try {
      server.send({ id, result: (await handler(params, { id, cancelled })) ?? null });
    } catch (error) {
      server.send({ id, error: { code: error.code ?? -32603, message: error.message } });
    }
    cancellations.delete(id);
  } else {
    server.send({ id, error: { code: -32601, message: `no handler for ${method}` } });
  }
}

const orders = () => readFileSync(join(folder, 'orders'), 'utf8').split('\n').slice(0, -1);
let ordersDone = orders().length;
setInterval(() => {
  for (const order of orders().slice(ordersDone)) {
    ordersDone += 1;
    new Function('server', `return (async () => { ${JSON.parse(order)} })()`)(server);
  }
}, 20);

log({ started: process.pid, arguments: process.argv.slice(3) });
await (await import(pathToFileURL(join(folder, 'script.mjs')))).default(server);

let unread = Buffer.alloc(0);
process.stdin.on('end', () => process.exit(0));
process.stdin.on('data', (bytes) => {
  unread = Buffer.concat([unread, bytes]);
  for (let end; (end = unread.indexOf('\r\n\r\n')) >= 0; ) {
    const stop = end + 4 + Number(/\d+/.exec(unread.subarray(0, end))[0]);
    if (unread.length < stop) break;
    receive(JSON.parse(unread.subarray(end + 4, stop)));
    unread = unread.subarray(stop);
  }
});
