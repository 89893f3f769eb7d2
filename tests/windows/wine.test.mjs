// What Windows does otherwise, through the real binary. `scripts/test-windows` runs this.
import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, existsSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { editorOf } from "../support/editor.mjs";
import { checkout, eventually, folder, run } from "../support/scratch.mjs";
import { binary, hold, node, onZ, project } from "./wine.mjs";

const CART = "def total(prices):\r\n    return sum(prices)\r\n";
const SHOP = { "shop/cart.py": CART, "shop/order.py": "from shop.cart import total\r\n\r\nprint(total([1]))\r\n" };
const replace = (path, oldText, newText) => ({ path, oldText, newText });
const UNDO = { checkpointId: "c1" };

test("the daemon starts once, sees a shell's writes, leaves no file, and stops", (t) => {
  const { root, pillion, ok, list } = project(t, SHOP);
  const [pid, before] = [() => JSON.parse(pillion("status", "--json").stdout).pid, list()];
  const first = pid();
  for (const round of [1, 2, 3]) {
    writeFileSync(join(root, "shop/cart.py"), `def total${round}(): pass\r\n`);
    assert.match(ok("find", { query: `total${round}` }), /shop\/cart.py/);
  }
  assert.deepEqual([pid(), list()], [first, before]);
  pillion("stop");
  assert.match(pillion("status").output, /^not running/);
});

test("an edit keeps CRLF, takes backslashes and either case of a drive letter, and is undone", (t) => {
  const { onDrive, ok, err, read } = project(t, SHOP);
  ok("replace_text", replace("shop\\cart.py", "):\n    return", "):\n    prices = list(prices)\n    return"));
  assert.equal(read("shop/cart.py"), "def total(prices):\r\n    prices = list(prices)\r\n    return sum(prices)\r\n");
  for (const path of [`${onDrive}\\shop\\cart.py`, `${onDrive.toLowerCase()}/SHOP/cart.py`]) assert.match(ok("outline", { path }), /^shop\/cart.py/);
  assert.match(ok("grep", { query: "return", glob: "shop/car?.py" }), /shop\/cart.py/);
  for (const path of ["C:\\windows\\win.ini", "..\\other.py"]) assert.match(err("outline", { path }), /outside the workspace/);
  ok("revert", UNDO);
  assert.equal(read("shop/cart.py"), CART);
});

test("a device or a stream is no file", (t) => {
  const { err, list } = project(t, SHOP);
  const before = list();
  for (const path of ["NUL", "shop/con.txt", "shop/cart.py:notes", "shop/new.py."]) assert.match(err("create_file", { path, content: "mine" }, 2), /is no name for a file/);
  assert.deepEqual(list(), before);
});

test("a file that another program holds fails the whole edit, and one that it shares does not", async (t) => {
  const { start, ok, err, read, list } = project(t, SHOP);
  const [before, edits] = [list(), Object.keys(SHOP).map((path) => ({ ...replace(path, "total", "bill"), all: true }))];
  const holding = async (mode) => {
    const holder = start(hold, "shop\\order.py", mode);
    await once(holder.stdout, "data");
    return holder;
  };
  const reader = await holding("1");
  assert.match(err("apply", { edits }), /shop\/order.py.*Nothing was changed/);
  assert.deepEqual([read("shop/cart.py"), list()], [CART, before]);
  await once(reader.stdin.end() && reader, "exit");
  await holding("3");
  ok("apply", { edits });
  assert.match(read("shop/order.py"), /bill/);
});

test("a path of over 260 characters is written, searched, moved and undone", (t) => {
  const deep = Array(8).fill("a-folder-with-a-name-of-forty-characters").join("/");
  const { ok, read, list } = project(t, SHOP);
  const before = list();
  ok("create_file", { path: `${deep}/a.txt`, content: "needle\n" });
  ok("replace_text", replace(`${deep}/a.txt`, "needle", "thread"));
  ok("move_file", { path: `${deep}/a.txt`, newPath: `${deep}/b.txt` });
  assert.match(ok("grep", { query: "thread" }), /b\.txt/);
  assert.equal(read(`${deep}/b.txt`), "thread\n");
  ok("revert", UNDO);
  assert.deepEqual(list(), before);
});

test("a change of case alone is made, seen and undone, and overwrites nothing", (t) => {
  const { root, ok, err, read, list } = project(t, { "docs/notes.txt": "mine" });
  const before = list();
  assert.match(err("create_file", { path: "DOCS/Notes.txt", content: "other" }), /docs\/notes.txt exists/);
  ok("move_file", { path: "docs/notes.txt", newPath: "docs/Notes.txt" });
  ok("move_file", { path: "docs", newPath: "Docs" });
  assert.deepEqual(list(), ["Docs", "Docs/Notes.txt"]);
  renameSync(join(root, "Docs/Notes.txt"), join(root, "Docs/NOTES.txt"));
  assert.deepEqual(ok("grep", { query: "mine" }).match(/\S+\.txt/g), ["Docs/NOTES.txt"]);
  ok("revert", { ...UNDO, scope: "all" });
  assert.deepEqual([list(), read("docs/notes.txt")], [before, "mine"]);
});

test("a command's whole tree of processes ends with the daemon", async (t) => {
  const name = basename(folder()).replace(" ", "");
  const nested = `require("child_process").spawn(process.execPath, ["-e", "require('fs').writeFileSync('ready', ''); setInterval(() => {}, 1000)", "${name}"], { detached: true }); setInterval(() => {}, 1000);`;
  const { root, pillion } = project(t, { "nested.js": nested, ".pillion/commands.json": JSON.stringify({ nested: { run: "node nested.js" } }) });
  const isRunning = () => run("ps", ["-eww", "-o", "args"]).stdout.includes(name);
  pillion("call", "run_command", JSON.stringify({ name: "nested", wait: 1 }));
  await eventually("the grandchild", () => existsSync(join(root, "ready")));
  assert.ok(isRunning());
  pillion("stop");
  await eventually("its end", () => !isRunning());
});

test("the bridge serves an agent, whose edit pyright checks", async (t) => {
  const bridge = project(t, SHOP, {}).start(binary, "mcp");
  const lines = createInterface({ input: bridge.stdout })[Symbol.asyncIterator]();
  const send = (message) => bridge.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\r\n`);
  const ask = async (method, params) => send({ id: method, method, params }) && JSON.parse((await lines.next()).value).result;
  await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "agent", version: "1" } });
  send({ method: "notifications/initialized" });
  const call = async (name, request) => (await ask("tools/call", { name, arguments: request })).content[0].text;
  await eventually("pyright", async () => /exact · pyright/.test(await call("references", { symbol: "total" })));
  assert.match(await call("replace_text", replace("shop/cart.py", "(prices):", "(prices, tax):")), /1 new error[^]*shop\/order.py:3/);
});

test("the proxy answers an editor in its own spelling of a drive, and an agent reads its unsaved text", async (t) => {
  const { onDrive, start, ok } = project(t, SHOP, {});
  const [editor, rootUri] = [editorOf(start(binary, "lsp", "--", "pyright-langserver", "--stdio")), `file:///p%3A/${encodeURI(onDrive.slice(3))}`];
  await editor.initialize(rootUri);
  const textDocument = { uri: `${rootUri}/shop/order.py`, languageId: "python", version: 1, text: `${SHOP["shop/order.py"]}unsaved = 1\r\n` };
  editor.notify("textDocument/didOpen", { textDocument });
  const result = await editor.request("textDocument/definition", { textDocument, position: { line: 2, character: 7 } });
  assert.equal(result[0].uri, `${rootUri}/shop/cart.py`);
  assert.match(ok("grep", { query: "unsaved =" }), /shop\/order.py/);
});

test("hooks record a shell's change as the turn's, and undo takes it back", (t) => {
  const { root, onDrive, wine, pillion, read } = project(t, SHOP);
  const fire = (hook_event_name, event) => wine([binary, "hook", "claude"], { input: JSON.stringify({ hook_event_name, session_id: "one", cwd: onDrive, ...event }) });
  const bash = { tool_name: "Bash", tool_use_id: "1", tool_input: { command: "edit it" } };
  fire("UserPromptSubmit", { prompt: "Break the cart" });
  fire("PreToolUse", bash);
  writeFileSync(join(root, "shop/cart.py"), "def total(:\r\n");
  assert.match(fire("PostToolUse", bash).stdout, /shop\/cart.py:1/);
  assert.match(pillion("log").stdout, /Break the cart/);
  pillion("undo");
  assert.equal(read("shop/cart.py"), CART);
});

test("the npm launcher finds the binary, and passes on its arguments and its exit code", (t) => {
  const manifest = JSON.stringify({ version: "1.0.0" });
  const modules = join(folder({ "node_modules/pillion/package.json": manifest, "node_modules/@pillion/win32-x64/package.json": manifest }), "node_modules");
  const compiled = run(join(checkout, "npm/node_modules/.bin/tsc"), ["-p", join(checkout, "npm"), "--outDir", join(modules, "pillion")]);
  assert.equal(compiled.status, 0, compiled.output);
  for (const name of ["pillion.exe", "bcryptprimitives.dll"]) cpSync(join(dirname(binary), name), join(modules, "@pillion/win32-x64/bin", name));
  const [{ wine }, output] = [project(t, SHOP), join(modules, "output")];
  // Node under Wine cannot write to a pipe of Linux's.
  const launch = (...args) => wine([node, onZ(join(modules, "pillion/src/launcher.js")), ...args], { stdio: ["ignore", openSync(output, "w"), "ignore"] }).status;
  assert.equal(launch("call", "grep", '{"query": "return sum("}'), 0);
  assert.match(readFileSync(output, "utf8"), /shop\/cart.py/);
  assert.equal(launch("call", "outline", '{"path": "absent.py"}'), 1);
});
