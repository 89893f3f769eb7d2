// Measures what sharing costs an editor. It changes no file of the project.
//
// Usage: node measure-sharing.mjs PILLION ROOT FILE WORD SERVER [ARG…]
// FILE is relative to ROOT, and WORD is a symbol declared in it.

import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { extname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const [pillion, root] = process.argv.slice(2, 4).map((path) => resolve(path));
const [file, word, ...server] = process.argv.slice(4);
const scratch = mkdtempSync(join(tmpdir(), 'pillion-measure-'));
const env = { ...process.env, PILLION_STATE_DIR: join(scratch, 'state') };
const children = [];
const LANGUAGE_IDS = { py: 'python', rs: 'rust', ts: 'typescript' };

/** A JSON-RPC client on a child's stdio, with LSP's framing or MCP's. */
function connect([program, ...args], cwd, isLsp) {
  const child = spawn(program, args, { cwd, env, stdio: ['pipe', 'pipe', 'ignore'] });
  children.push(child);
  const awaited = new Map();
  let [unread, lastId] = [Buffer.alloc(0), 0];
  const send = (message) => {
    const body = JSON.stringify({ jsonrpc: '2.0', ...message });
    child.stdin.write(isLsp ? `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}` : `${body}\n`);
  };
  child.stdout.on('data', (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    for (let end; (end = unread.indexOf(isLsp ? '\r\n\r\n' : '\n')) >= 0; ) {
      const [start, stop] = isLsp ? [end + 4, end + 4 + Number(/\d+/.exec(unread.subarray(0, end))[0])] : [0, end + 1];
      if (unread.length < stop) break;
      const { id, method, result } = JSON.parse(unread.subarray(start, stop));
      unread = unread.subarray(stop);
      if (method === undefined) awaited.get(id)(result);
      else if (id !== undefined) send({ id, result: null });
    }
  });
  const request = (method, params) =>
    new Promise((answer) => {
      awaited.set(++lastId, answer);
      send({ id: lastId, method, params });
    });
  return { pid: child.pid, request, notify: (method, params) => send({ method, params }) };
}

async function editor(command, cwd, path) {
  const client = connect(command, cwd, true);
  const capabilities = { textDocument: { hover: { contentFormat: ['markdown'] }, documentSymbol: { hierarchicalDocumentSymbolSupport: true } } };
  const [rootUri, uri] = [cwd, join(cwd, path)].map((place) => pathToFileURL(place).href);
  await client.request('initialize', { processId: null, rootUri, workspaceFolders: [{ uri: rootUri, name: 'root' }], capabilities });
  client.notify('initialized', {});
  const [text, extension] = [readFileSync(join(cwd, path), 'utf8'), extname(path).slice(1)];
  client.notify('textDocument/didOpen', { textDocument: { uri, languageId: LANGUAGE_IDS[extension] ?? extension, version: 1, text } });
  return { ...client, uri, text };
}

async function microseconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) * 1000;
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const run = (cwd, ...args) => execFileSync(pillion, args, { cwd, env, encoding: 'utf8' });

async function roundTrips(shared, direct) {
  const lines = shared.text.split('\n');
  const pattern = new RegExp(`\\b${word}\\b`);
  const line = lines.findIndex((content) => pattern.test(content) && !/^\s*(\/\/|#|\*)/.test(content));
  const params = { textDocument: { uri: shared.uri }, position: { line, character: lines[line].search(pattern) }, context: {} };
  for (const client of [shared, direct]) {
    while (!(await client.request('textDocument/hover', params))) await new Promise((again) => setTimeout(again, 200));
  }
  for (const method of ['hover', 'definition', 'references', 'documentSymbol']) {
    const times = [[], []];
    for (let round = 0; round < 500; round++) {
      for (const [index, client] of [shared, direct].entries()) {
        times[index].push(await microseconds(() => client.request(`textDocument/${method}`, params)));
      }
    }
    const [through, alone] = times.map(median);
    console.log(`${method}: ${through.toFixed(0)} µs shared, ${alone.toFixed(0)} µs direct, ${(through / alone).toFixed(2)}x`);
  }
}

/** Pillion's own language server does no work for a change, so this is the shim's and the daemon's share alone. */
async function typing() {
  const KEYSTROKES = 5000;
  for (const lines of [200, 20_000, 200_000]) {
    writeFileSync(join(scratch, `${lines}.txt`), `${'x'.repeat(49)}\n`.repeat(lines));
  }
  for (const lines of [200, 20_000, 200_000]) {
    const client = await editor([pillion, 'lsp'], scratch, `${lines}.txt`);
    const caughtUp = () => client.request('initialize', { capabilities: {} });
    await caughtUp();
    const total = await microseconds(() => {
      for (let stroke = 0; stroke < KEYSTROKES; stroke++) {
        const start = { line: lines / 2, character: stroke };
        const contentChanges = [{ range: { start, end: start }, text: 'y' }];
        client.notify('textDocument/didChange', { textDocument: { uri: client.uri, version: stroke + 2 }, contentChanges });
      }
      return caughtUp();
    });
    console.log(`a keystroke in a file of ${lines / 20} kB: ${(total / KEYSTROKES).toFixed(0)} µs`);
  }
}

/** Resident pages that several processes share are counted once, where the system can tell. */
function megabytes(pid) {
  const kilobytes =
    process.platform === 'linux'
      ? /^Pss: +(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1]
      : execFileSync('ps', ['-o', 'rss=', '-p', pid]);
  return Number(kilobytes) / 1000;
}

async function memory(first) {
  const clients = [first, await editor([pillion, 'lsp', '--', ...server], root, file)];
  for (let count = 0; count < 3; count++) {
    const agent = connect([pillion, 'mcp'], root, false);
    await agent.request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'agent', version: '1' } });
    agent.notify('notifications/initialized');
    await agent.request('tools/call', { name: 'references', arguments: { symbolName: word, path: file } });
    clients.push(agent);
  }
  run(root, 'index');
  const status = JSON.parse(run(root, 'status', '--json'));
  const sum = (processes) => processes.reduce((total, { pid }) => total + megabytes(pid), 0).toFixed(0);
  console.log(`two editors and three agents: ${status.servers.length} server of ${sum(status.servers)} MB, and Pillion ${sum([status, ...clients])} MB`);
}

try {
  const shared = await editor([pillion, 'lsp', '--', ...server], root, file);
  await roundTrips(shared, await editor(server, root, file));
  await memory(shared);
  await typing();
} finally {
  children.forEach((child) => child.kill());
  [root, scratch].forEach((folder) => run(folder, 'stop'));
  rmSync(scratch, { recursive: true });
}
