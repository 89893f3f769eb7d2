// The npm tarballs, installed outside the checkout: the command, an agent's main job, and the Node API.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { SHOP, SLOW_COMMAND, checkout, dist, env, eventually, folder, isAlive, lacks, platform, project, run, serveHttp } from "../support/scratch.mjs";

const isWindows = process.platform === "win32";
const unixOnly = { skip: isWindows && "needs signals and ps" };
const [, version] = readdirSync(dist).map((file) => /^pillion-(\d.*)\.tgz$/.exec(file)).find(Boolean);
const tarballs = [`pillion-${version}.tgz`, `pillion-${platform}-${version}.tgz`].map((file) => join(dist, file));

function install(args) {
  const cwd = folder({ "package.json": "{}" });
  // Offline, so that no name is looked up in a registry.
  const installed = run("npm", ["install", "--offline", "--cache", "cache", ...args], { cwd, shell: isWindows });
  assert.equal(installed.status, 0, installed.output);
  return cwd;
}

const commandIn = (app) =>
  isWindows ? [process.execPath, join(app, "node_modules/pillion/lib/launcher.js")] : [join(app, "node_modules/.bin/pillion")];
const pillionIn = (app, args, options) => run(commandIn(app)[0], [...commandIn(app).slice(1), ...args], options);

const app = install(tarballs);
const command = commandIn(app);
const { connect, outline } = createRequire(join(app, "index.js"))("pillion");
const status = (root) => JSON.parse(pillionIn(app, ["status", "--json", "--root", root]).stdout);

async function connected(t, files) {
  const workspace = await connect(project(t, command, files), { env, name: "builder" });
  t.after(() => workspace.close());
  return workspace;
}

test("the packages share one version, and run nothing when installed", () => {
  const manifest = (name) => JSON.parse(readFileSync(join(app, "node_modules", name, "package.json"), "utf8"));
  assert.equal(pillionIn(app, ["--version"]).stdout, `pillion ${version}\n`);
  assert.deepEqual(Object.values(manifest("pillion").optionalDependencies), Array(6).fill(version));
  for (const { scripts, dependencies } of ["pillion", `@pillion/${platform}`].map(manifest)) {
    assert.deepEqual([scripts, dependencies], [undefined, undefined]);
  }
});

test("a global install finds its binary", unixOnly, () => {
  const prefix = folder();
  install(["--global", "--prefix", prefix, ...tarballs]);
  assert.equal(run(join(prefix, "bin/pillion"), ["--version"]).stdout, `pillion ${version}\n`);
});

test("an agent finds, breaks a caller, is told, reverts and tests", async (t) => {
  if (lacks(t, "gopls")) return;
  const root = project(t, command);
  const client = new Client({ name: "agent", version: "1" });
  const launch = { command: command[0], args: [...command.slice(1), "mcp"], cwd: root, env: { ...env, PILLION_SERVERS: "1" } };
  await client.connect(new StdioClientTransport({ ...launch, stderr: "ignore" }));
  t.after(() => client.close());
  const call = async (name, args) => (await client.callTool({ name, arguments: args }, undefined, { timeout: 180_000 })).content[0].text;

  assert.match(await call("find", { query: "Total" }), /return len\(prices\)/);
  assert.match(await call("references", { symbol: "Total" }), /order\.go[^]*Total\(\[\]int\{1\}\)/);
  const [checkpointId] = /\bc\d+/.exec(await call("checkpoint", {}));
  const edit = await call("replace_text", { path: "cart.go", oldText: "prices []int", newText: "prices []int, tax int" });
  assert.match(edit, /not enough arguments[^]*order\.go:4[^]*checked: gopls/);
  await call("revert", { checkpointId });
  assert.equal(readFileSync(join(root, "cart.go"), "utf8"), SHOP["cart.go"]);
  const verdict = await eventually("the tests", async () => /^(?!running).*/.exec(await call("run_tests", { scope: "all" })));
  assert.match(verdict[0], /^passed/);
});

test("the launcher passes on arguments, input and exit codes", (t) => {
  const cwd = project(t, command, { "a.txt": "it's $(here) \"é\"\n" });
  assert.match(pillionIn(app, ["grep", `it's $(here) "é"`], { cwd }).stdout, /^1 hit/);
  assert.equal(pillionIn(app, ["call", "outline", "-"], { cwd, input: '{"path":"missing.go"}' }).status, 1);
  assert.equal(pillionIn(app, ["call", "gerp"], { cwd }).status, 2);
});

test("the launcher relays signals, and ends as the binary does", unixOnly, async (t) => {
  const root = folder(SHOP);
  for (const [signal, target, ending] of [
    ["SIGTERM", "launcher", [0, null]],
    ["SIGHUP", "launcher", [null, "SIGHUP"]],
    ["SIGKILL", "binary", [null, "SIGKILL"]],
  ]) {
    const { server, url } = await serveHttp(t, command, root);
    // An answer shows that its signal handlers are in place.
    assert.equal((await fetch(url)).status, 401);
    const binary = Number(run("pgrep", ["-P", String(server.pid)]).stdout);
    assert.ok(isAlive(binary));
    process.kill(target === "binary" ? binary : server.pid, signal);
    assert.deepEqual(await once(server, "exit"), ending);
    assert.ok(!isAlive(binary));
  }
});

test("a missing or mismatched platform package is explained", () => {
  const alone = install([tarballs[0]]);
  const missing = pillionIn(alone, ["--version"]);
  assert.deepEqual([missing.status, missing.stdout], [1, ""]);
  assert.match(missing.stderr, new RegExp(`^error: @pillion/${platform}.*--omit=optional.*pillion-${platform}-${version}.tgz.\\s*$`));
  assert.throws(() => createRequire(join(alone, "index.js"))("pillion").outline("a.go", ""), /is not installed/);

  const manifest = join(app, "node_modules/@pillion", platform, "package.json");
  const original = readFileSync(manifest, "utf8");
  writeFileSync(manifest, original.replace(version, "0.0.1"));
  const mismatched = pillionIn(app, ["--version"]);
  writeFileSync(manifest, original);
  assert.match(mismatched.stderr, /is 0\.0\.1, but pillion is/);
});

test("a call gives text, data and isError", async (t) => {
  const workspace = await connected(t);
  const { text, data, isError } = await workspace.call("outline", { path: "cart.go" });
  assert.match(text, /^cart\.go: 1 declaration/);
  assert.deepEqual([data.declarations.items[0].name, isError], ["Total", false]);
  const wrong = await workspace.call("grep", { qurey: "x" });
  assert.deepEqual([wrong.isError, wrong.data.error.kind], [true, "usage"]);
  const many = await Promise.all(Array.from({ length: 20 }, (_, n) => workspace.call("create_file", { path: `${n}.txt`, content: "😀" })));
  assert.deepEqual(many.filter((reply) => reply.isError), []);
  assert.equal(readFileSync(join(workspace.root, "19.txt"), "utf8").trim(), "😀");
  await workspace.close();
  await assert.rejects(workspace.call("changes"), /closed/);
});

test("connect takes a URL, and names what is wrong with a root", async (t) => {
  const root = project(t, command);
  const workspace = await connect(pathToFileURL(root), { env });
  assert.equal(workspace.root, root);
  await workspace.close();
  await assert.rejects(connect(join(root, "missing"), { env }), /missing.*cannot be opened/);
  await assert.rejects(connect(7), /root must be a string/);
  await assert.rejects(connect(root, { env: { ...env, PILLION_STATE_DIR: join(root, "cart.go") } }), /Set PILLION_STATE_DIR/);
});

test("a call reports progress, and can be cancelled", unixOnly, async (t) => {
  const workspace = await connected(t, SLOW_COMMAND);
  const [controller, updates, file] = [new AbortController(), [], join(workspace.root, "pid")];
  const call = workspace.call("run_command", { name: "slow" }, { signal: controller.signal, onProgress: (update) => updates.push(update) });
  await eventually("progress", () => updates.length > 0 && existsSync(file));
  assert.equal(typeof updates[0].message, "string");
  controller.abort(new Error("enough"));
  await assert.rejects(call, /enough/);
  await eventually("the command to end", () => !isAlive(Number(readFileSync(file, "utf8"))));
});

test("events come in order, resume from a cursor, and never start a stopped daemon", async (t) => {
  const workspace = await connected(t);
  const next = async (events, kind) => {
    for (;;) {
      const { value } = await events.next();
      if (value.kind === kind) return value;
    }
  };
  const events = workspace.events();
  await workspace.call("create_file", { path: "own.txt", content: "x" });
  const own = await next(events, "revision");
  assert.match(own.text, /builder.*own\.txt/);
  writeFileSync(join(workspace.root, "outside.txt"), "x");
  const outside = await next(events, "revision");
  assert.match(outside.text, /outside\.txt/);
  assert.deepEqual(await next(workspace.events({ after: own.cursor }), "revision"), outside);

  const waiting = next(events, "checkpoint");
  pillionIn(app, ["stop", "--root", workspace.root]);
  const controller = new AbortController();
  const late = workspace.events({ signal: controller.signal }).next();
  controller.abort();
  assert.equal((await late).done, true);
  assert.equal(status(workspace.root).running, false);
  await workspace.call("checkpoint", { note: "after the stop" });
  assert.match((await waiting).text, /after the stop/);

  await workspace.close();
  assert.equal((await events.next()).done, true);
});

test("outline needs no daemon, and says how far it can be trusted", () => {
  const source = "class Cart:\n    def total(self):\n        return 'é'\n";
  const { declarations, certainty } = outline("cart.py", source);
  assert.deepEqual(
    [certainty, ...declarations.map(({ qualified, kind, startLine, endLine, depth }) => [qualified, kind, startLine, endLine, depth])],
    ["structural", ["Cart", "class", 1, 3, 0], ["Cart.total", "method", 2, 3, 1]],
  );
  assert.deepEqual(outline("cart.py", `\ufeff${source.trimEnd().replaceAll("\n", "\r\n")}`), outline("cart.py", source));
  assert.equal(outline("a.go", "package a\n\nfunc (").errors[0].line, 3);
  assert.equal(outline("a.unknown", "def a\n").certainty, "text fallback");
  assert.throws(() => outline("a.go", Buffer.from("")), /source must be a string, not a Buffer/);
});

test("an ES module and a worker can use it, and an open connection lets the process end", (t) => {
  const script = `
    import pillion, { connect } from "pillion";
    import { once } from "node:events";
    import { Worker, isMainThread } from "node:worker_threads";
    if (isMainThread) await once(new Worker(new URL(import.meta.url), { argv: process.argv.slice(2) }), "exit");
    const workspace = await connect(process.argv[2]);
    console.log(pillion.connect === connect, (await workspace.call("find", { query: "Bill" })).isError);`;
  writeFileSync(join(app, "agent.mjs"), script);
  const ran = run(process.execPath, [join(app, "agent.mjs"), project(t, command)], { timeout: 180_000 });
  assert.deepEqual([ran.status, ran.output], [0, "true false\ntrue false\n"]);
});

test("the types accept right calls and refuse wrong ones", () => {
  const source = `
    import { connect, outline, type Reply } from "pillion";
    export async function use(): Promise<Reply> {
      await using workspace = await connect(".");
      for await (const event of workspace.events()) event.cursor.toFixed();
      await workspace.call("apply", { edits: [{ op: "rename", symbol: "A", newName: "B" }], dryRun: true });
      // @ts-expect-error
      await workspace.call("gerp", {});
      // @ts-expect-error
      await workspace.call("outline");
      // @ts-expect-error
      await workspace.call("grep", { qurey: "x" });
      // @ts-expect-error
      await workspace.call("references", { symbol: "A", kind: "users" });
      // @ts-expect-error
      outline("a.go", "").declarations[0].kind === "funtcion";
      return workspace.call("changes");
    }`;
  const files = ["use.mts", "use.cts"];
  files.forEach((file) => writeFileSync(join(app, file), source));
  const compiler = join(checkout, "npm/node_modules/typescript/bin/tsc");
  const checked = run(process.execPath, [compiler, "--strict", "--noEmit", "--module", "node16", "--target", "es2022", ...files], { cwd: app });
  assert.equal(checked.status, 0, checked.output);
});
