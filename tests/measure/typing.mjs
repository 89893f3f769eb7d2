// A keystroke and a round trip to Pillion's own server, in 6,000 lines with no pending hunk and with 2,000.
// Usage: PILLION_BINARY=… node typing.mjs
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { editorOf } from "../support/editor.mjs";
import { env, eventually, folder, run } from "../support/scratch.mjs";

const binary = resolve(process.env.PILLION_BINARY);
const KEYSTROKES = 300;

for (const hunks of [0, 2000]) {
  const cwd = folder({ "a.py": `#\n${Array.from({ length: 2000 }, (_, it) => `def f${it}():\n    return 1\n\n`).join("")}` });
  const edit = { path: "a.py", oldText: "return 1", newText: "return 2", all: true };
  run(binary, hunks ? ["call", "replace_text", JSON.stringify(edit)] : ["index"], { cwd });
  const server = spawn(binary, ["lsp"], { cwd, env });
  const [editor, uri, times] = [editorOf(server), pathToFileURL(join(cwd, "a.py")).href, []];
  await editor.initialize(pathToFileURL(cwd).href);
  editor.notify("textDocument/didOpen", { textDocument: { uri, languageId: "python", version: 0, text: readFileSync(join(cwd, "a.py"), "utf8") } });
  await eventually("the marks", () => hunks === 0 || editor.notifications.some((it) => it.params.diagnostics?.length === hunks));
  for (let version = 1; version <= KEYSTROKES; version++) {
    const [start, at] = [performance.now(), { line: 0, character: 1 }];
    editor.notify("textDocument/didChange", { textDocument: { uri, version }, contentChanges: [{ range: { start: at, end: at }, text: "x" }] });
    await editor.request("pillion/none", {});
    times.push(performance.now() - start);
    // Every fifth gap is a pause, after which the marks are sent again.
    await setTimeout(version % 5 ? 30 : 150 + (version % 100));
  }
  server.stdin.end();
  run(binary, ["stop"], { cwd });
  const share = (part) => times.sort((a, b) => a - b)[Math.floor(part * KEYSTROKES)].toFixed(1);
  console.log(`${hunks} hunks: median ${share(0.5)} ms, 99th percentile ${share(0.99)} ms`);
}
