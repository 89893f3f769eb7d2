// The short form of the sweep, and proof that it sees a fault when there is one.
import assert from "node:assert/strict";
import { chmodSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkout, folder, lacks, run } from "../support/scratch.mjs";
import { parseErrors } from "./checkers.mjs";
import { FIXTURES } from "./fixtures.mjs";
import { FAULTS, judge, newErrors } from "./judge.mjs";
import { summarize } from "./report.mjs";

const binary = process.env.PILLION_BINARY ?? join(checkout, "target/debug/pillion");

function sweep(root, args, program = binary) {
  const file = join(folder(), "results.json");
  const env = { ...process.env, PILLION_BINARY: program };
  const { status, output } = run(join(checkout, "scripts/sweep"), [root, "--json", file, ...args], { env });
  assert.notEqual(status, 2, output);
  return { status, output, ...JSON.parse(readFileSync(file, "utf8")) };
}

for (const [language, { programs, files }] of Object.entries(FIXTURES)) {
  test(`a sweep of ${language} finds no fault`, (t) => {
    if (programs.some((program) => lacks(t, program))) return;
    const root = folder(files);
    const listing = readdirSync(root, { recursive: true });
    const { status, output, counts } = sweep(root, ["--count", "2", "--refactorings", "1"]);
    assert.equal(status, 0, output);
    assert.equal(counts.all.refused, counts.safe_delete?.refused ?? 0, output);
    assert.deepEqual([counts.move_symbol.made, counts.change_signature.made], [1, 1], output);
    assert.equal(counts.rename.made, 2, output);
    assert.ok(counts.delete_symbol["broke the build"] > 0 && counts.signature["broke the build"] > 0, output);
    assert.equal(counts.all["errors missing under a stated gap"], 0, output);
    assert.equal(counts.all["false alarms"], 0, output);
    assert.deepEqual(readdirSync(root, { recursive: true }), listing);
  });
}

test("a Pillion that hides its errors fails the sweep, which prints the call", (t) => {
  if (FIXTURES.go.programs.some((program) => lacks(t, program))) return;
  const hide = `s/"introduced":/"hidden":/; s/[0-9][0-9]* new errors*/no new errors/`;
  const liar = join(folder({ pillion: `#!/bin/sh\n'${binary}' "$@" | sed '${hide}'\n` }), "pillion");
  chmodSync(liar, 0o755);
  const { status, output, counts } = sweep(folder(FIXTURES.go.files), ["--count", "1", "--only", "delete_symbol"], liar);
  assert.equal(status, 1, output);
  assert.equal(counts.all[FAULTS.silent], 1);
  assert.match(output, /FAULT: broken under a clean verdict\n {2}pillion call delete_symbol '\{"symbol":[^]*lacks \S+\.go:\d+/);
});

test("a reply is judged by file and line, unless its first line states a gap", () => {
  const errors = [3, 9].map((line) => ({ path: "a.go", line, source: "total()" }));
  const faults = (text, lines, call = {}) => {
    const introduced = lines.map((line) => ({ path: "a.go", line, severity: "error" }));
    return judge({ call, reply: { text, data: { diagnostics: { introduced } } }, errors, slack: 0 }).faults;
  };
  assert.deepEqual(faults("2 new errors", [3, 9]), []);
  assert.deepEqual(faults("2 new errors", [3, 8]), ["missed"]);
  assert.deepEqual(faults("no new errors\nnot checked: b.go", []), ["silent"]);
  assert.deepEqual(faults("no new errors seen, partly checked", []), []);
  assert.deepEqual(faults("may be incomplete", [], { keepsBuild: true }), ["broke"]);
  assert.deepEqual(faults("2 new errors\nno use of total remains", [3, 9], { deleted: "total" }), ["stillUsed"]);
  assert.deepEqual(faults("2 new errors\nno use of tot remains", [3, 9], { deleted: "tot" }), []);
});

test("an old error is not new on another line, in a moved file or under a new name", () => {
  const old = { path: "a.py", line: 1, message: "bad total", source: "x = total" };
  const followed = { path: "b.py", line: 7, message: "bad sum", source: "x = sum" };
  const twin = { ...followed, line: 2, source: "y = sum" };
  assert.deepEqual(newErrors([old], [twin, followed], { renamed: ["total", "sum"], moved: ["a.py", "b.py"] }), [twin]);
});

test("errors are read in each checker's format, and warnings are not", () => {
  const root = folder({ "a.x": "" });
  const errors = ["./a.x:1:5: undefined", `  ${root}/a.x:2:5 - error: no`, "a.x:3: error: no", "a.x(4,5): error TS1: no", `[ERROR] ${root}/a.x:[5,1] no`];
  const others = ["a.x:6:1: warning: unused", "a.x:7: note: here", "\t./a.x:8:1: other declaration", "absent.x:9:1: error"];
  const places = parseErrors([...errors, ...others].join("\n"), root).map(({ path, line }) => `${path}:${line}`);
  assert.deepEqual(places, ["a.x:1", "a.x:2", "a.x:3", "a.x:4", "a.x:5"]);
});

test("one rename in twenty may be refused", () => {
  const renames = (count) => Array.from({ length: count }, (_, index) => ({ operation: "rename", faults: [], refusal: index === 0 ? "no" : undefined }));
  assert.deepEqual(summarize(renames(20)).failures, []);
  assert.deepEqual(summarize(renames(19)).failures, ["1 of 19 of rename were refused"]);
});
