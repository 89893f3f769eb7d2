// The daemon's processor time for one call, at one and ten times the size. Linux only.
// Usage: PILLION_BINARY=… node growth.mjs [SIZE [CASE…]]
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { folder, run } from "../support/scratch.mjs";

const binary = resolve(process.env.PILLION_BINARY);
const [size = 3000, ...only] = process.argv.slice(2);
const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");
const callers = (count) => ({ "a.py": `def total(a): return a\n${lines(count, (it) => `def f${it}(): return total(${it})`)}` });
const methods = (count, value) => `class Cart:\n${lines(count, (it) => `    def m${it}(self): return ${value}`)}`;
const changed = (count) => [{ "a.py": methods(count, 1), "test_a.py": "from a import Cart\ndef test_it(): Cart().m0()\n" }, { "a.py": methods(count, 2) }];

/** The files, then those that a shell changes, and the call. */
const CASES = {
  context: (count) => [callers(count), {}, "context", { symbol: "total" }],
  references: (count) => [callers(count), {}, "references", { symbol: "total" }],
  affected: (count) => [...changed(count), "get_affected_tests", { scope: "shallow" }],
  changes: (count) => [...changed(count), "changes", {}],
  replace_text: (count) => [{ "a.json": JSON.stringify(Array(count * 5).fill({ name: "old", size: 1234 })) }, {}, "replace_text", { path: "a.json", oldText: "old", newText: "new", all: true }],
  rewrite: (count) => [callers(count), {}, "rewrite", { syntax: "total($A)", newText: "total($A + 1)" }],
  move_symbol: (count) => [callers(count), {}, "move_symbol", { symbol: "total", newPath: "b.py" }],
  delete_symbol: (count) => [callers(count), {}, "delete_symbol", { symbol: "total" }],
  unused: (count) => [callers(count), {}, "unused", {}],
};

function seconds([files, changes, tool, request]) {
  const cwd = folder({ ...files, ".pillion/project.json": JSON.stringify({ memory: { maxFileBytes: 4_000_000 } }) });
  const pillion = (...args) => run(binary, args, { cwd, maxBuffer: 1 << 30 });
  run("sh", ["-c", "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a"], { cwd });
  Object.entries(changes).forEach(([path, text]) => writeFileSync(join(cwd, path), text));
  pillion("index");
  const { pid } = JSON.parse(pillion("status", "--json").stdout);
  const ticks = () => readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15).reduce((sum, it) => sum + Number(it), 0);
  const before = ticks();
  const { status, output } = pillion("call", tool, JSON.stringify(request));
  const spent = (ticks() - before) / 100;
  pillion("stop");
  if (status !== 0) throw new Error(output);
  return spent;
}

for (const [name, make] of Object.entries(CASES).filter(([name]) => only.length === 0 || only.includes(name))) {
  const [one, ten] = [1, 10].map((times) => seconds(make(size * times)));
  console.log(`${name}: ${one} s and ${ten} s, ${(ten / one).toFixed(1)} times`);
}
