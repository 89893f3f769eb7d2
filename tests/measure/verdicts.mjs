// Breaks a seeded sample of functions and constants one at a time, and holds the new failures of the default run against
// those of the project's whole suite. It edits the checkout, and reverts each edit.
// Usage: verdicts.mjs PILLION CHECKOUT COUNT [SEED]
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { extname, join } from "node:path";

const [pillion, root, count, seed = "1"] = process.argv.slice(2);

/** By extension: the line that opens a function, and a statement that fails. */
const BREAKS = {
  ".go": [/^func .*\{$/, 'if true { panic("broken") }'],
  ".py": [/^ *def \w+\(.*\).*:$/, 'raise RuntimeError("broken")'],
  ".rs": [/^ *(pub(\(\w+\))? )?fn .*\{$/, 'if true { panic!("broken") }'],
  ".ts": [/^(export )?(async )?function .*\{$|^(export )?const \w+ = .*=> \{$/, 'if (Math.random() < 2) throw new Error("broken");'],
  ".java": [/^ {4}(public|private|protected) [\w <>[\].]+ \w+\(.*\).* \{$/, 'if (true) throw new IllegalStateException("broken");'],
};

/** Up to the first character of a constant's number or string. */
const CONSTANT = /^(?:(?:export |pub )?(?:const|var) \w+|\s*(?:\w+ )?static final \w+ \w+|[A-Z_]{3,})(?::[^=]+)? += (?:["']|(?=\d))/;

function broken(path, text) {
  const [opening, statement] = BREAKS[extname(path)];
  if (opening.test(text)) return { newText: `${text}\n${/^\s*/.exec(text)[0]}    ${statement}` };
  return CONSTANT.test(text) ? { newText: text.replace(CONSTANT, (start) => `${start}1`), isConstant: true } : undefined;
}

function call(tool, request) {
  const options = { encoding: "utf8", maxBuffer: 1 << 28, env: { ...process.env, PILLION_SERVERS: "0" } };
  const start = performance.now();
  const reply = JSON.parse(spawnSync(pillion, ["-C", root, "--json", "call", tool, JSON.stringify(request)], options).stdout);
  return { ...reply, seconds: (performance.now() - start) / 1000 };
}

const runTests = (request) => call("run_tests", { ...request, wait: 3600 });
// A suite that runs through a shell line gives names without their files.
const key = ({ name }) => name.split(" › ").at(-1);
const failing = ({ data }) => new Set(data.runs.flatMap(({ failures }) => failures.flatMap(({ id }) => (id ? [key(id)] : []))));
const without = (one, other) => [...one].filter((name) => !other.has(name));

const sources = execFileSync("git", ["ls-files"], { cwd: root, encoding: "utf8" })
  .split("\n")
  .filter((path) => extname(path) in BREAKS && !/test|bench|example|docs\/|fuzz|build\.rs|\.d\.ts/i.test(path));
const places = sources.flatMap((path) => {
  const lines = readFileSync(join(root, path), "utf8").split("#[cfg(test)]")[0].split("\n");
  return lines.flatMap((text, index) => (broken(path, text) ? [{ path, line: index + 1, ...broken(path, text) }] : []));
});
const rank = ({ path, line }) => createHash("sha1").update(`${seed} ${path} ${line}`).digest("hex");
places.sort((a, b) => rank(a).localeCompare(rank(b)));
const constants = places.filter(({ isConstant }) => isConstant).slice(0, Math.floor(count / 3));
const sample = [...places.filter(({ isConstant }) => !isConstant).slice(0, count - constants.length), ...constants];

const first = runTests({ scope: "all" });
const old = failing(first);
console.log(first.text.split("\n")[0]);
if (!first.data.counts) throw new Error("the suite ran no test, so there is nothing to compare with");
let equal = 0;
for (const { path, line, newText } of sample) {
  const edit = call("apply", { edits: [{ path, startLine: line, newText }], format: false });
  const [chosen, whole] = [runTests({ scope: "affected" }), runTests({ scope: "all" })];
  const fresh = chosen.data.runs.flatMap(({ failures }) => failures).filter(({ age }) => age === "new");
  const [told, truth] = [new Set(fresh.map(({ id }) => key(id))), new Set(without(failing(whole), old))];
  // A suite that a panic ended says nothing of its later tests.
  const ran = new Set((whole.data.tests ?? []).map(key));
  const extra = without(told, truth).filter((name) => ran.has(name) || ran.size === 0);
  const differences = [...without(truth, told).map((name) => `missed ${name}`), ...extra.map((name) => `extra ${name}`)];
  equal += Number(differences.length === 0);
  const own = chosen.data.runs.reduce((sum, { seconds }) => sum + seconds, 0);
  const times = [chosen.seconds, own, whole.seconds].map((seconds) => seconds.toFixed(2));
  console.log(`${path}:${line} ${told.size} of ${truth.size} new; ${times[0]} s, runner ${times[1]} s, suite ${times[2]} s; ${ran.size} tests, ${chosen.data.tests?.length ?? 0} chosen`);
  if (differences.length > 0) console.log(`  ${differences.slice(0, 5).join("; ")}\n  ${chosen.text.split("\n")[0]}`);
  call("revert", { checkpointId: `r${edit.data.previousRevision}` });
}
console.log(`${equal} of ${count} equal`);
spawnSync(pillion, ["-C", root, "stop"]);
