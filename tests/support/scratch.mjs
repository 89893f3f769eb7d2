// Folders outside the checkout, for trying packages and clients as a user would.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));
export const dist = resolve(process.env.PILLION_DIST ?? join(checkout, "dist"));
export const platform = `${process.platform}-${process.arch}`;

const top = realpathSync.native(mkdtempSync(join(tmpdir(), "pillion-")));
process.on("exit", () => rmSync(top, { recursive: true, force: true, maxRetries: 5 }));

export const env = { ...process.env, PILLION_STATE_DIR: join(top, "state"), PILLION_SERVERS: "0" };

export const SHOP = {
  "go.mod": "module shop\n\ngo 1.21\n",
  "cart.go": "package shop\n\nfunc Total(prices []int) int {\n\treturn len(prices)\n}\n",
  "order.go": "package shop\n\nfunc Bill() int {\n\treturn Total([]int{1})\n}\n",
  "order_test.go": 'package shop\n\nimport "testing"\n\nfunc TestBill(t *testing.T) {\n\tif Bill() != 1 {\n\t\tt.Fail()\n\t}\n}\n',
};

/** `slow` writes its process id to the file `pid`, and prints until it is ended. */
export const SLOW_COMMAND = {
  ".pillion/commands.json": JSON.stringify({ slow: { run: "echo $$ > tmp && mv tmp pid && while echo working; do sleep 0.2; done" } }),
};

/** A new folder with these files. Its name has a space, as users' folders do. */
export function folder(files = {}) {
  const root = mkdtempSync(join(top, "a b"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

/** A folder whose daemon is stopped when the test ends. `command` is Pillion's program and first arguments. */
export function project(t, [program, ...first], files = SHOP) {
  const root = folder(files);
  t.after(() => execFileSync(program, [...first, "stop", "--root", root], { env }));
  return root;
}

export function run(program, args, options = {}) {
  const { status, stdout, stderr, error } = spawnSync(program, args, { env, encoding: "utf8", ...options });
  if (error) throw error;
  return { status, stdout, stderr, output: stdout + stderr };
}

/** Skips the test by name when a program is missing, except in CI, where it fails. */
export function lacks(t, program) {
  if (spawnSync("sh", ["-c", 'command -v "$0"', program]).status === 0) return false;
  if (process.env.CI) throw new Error(`${program} is not installed, and CI skips nothing`);
  t.skip(`${program} is not installed`);
  return true;
}

/** Starts `pillion mcp --http` on a free port. */
export async function serveHttp(t, [program, ...first], root) {
  const token = "a-token-for-this-test";
  const options = { cwd: root, env: { ...env, PILLION_HTTP_TOKEN: token }, stdio: ["ignore", "ignore", "pipe"] };
  const server = spawn(program, [...first, "mcp", "--http", "0"], options);
  t.after(() => server.kill());
  for await (const line of createInterface({ input: server.stderr })) {
    const [, url] = /listening on (.*)/.exec(line) ?? [];
    if (url) return { server, url, authorization: `Bearer ${token}` };
  }
  throw new Error("pillion mcp --http ended before it listened");
}

/** Awaits a condition that gives no signal of its own. */
export async function eventually(what, probe) {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await setTimeout(20)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${what}`);
}

export function isAlive(pid) {
  return /^\s*[^Z\s]/.test(run("ps", ["-o", "stat=", "-p", String(pid)]).stdout);
}
