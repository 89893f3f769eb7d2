// The command line of the sweep. It exits with 1 when Pillion is at fault, and with 2 when it could not be tried.
import { realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { OPERATIONS } from "./operations.mjs";
import { REFACTORINGS } from "./refactorings.mjs";
import { replayText, summarize, summaryText } from "./report.mjs";
import { sweep } from "./sweep.mjs";

const NAMES = Object.keys({ ...OPERATIONS, ...REFACTORINGS });
const USAGE = `Usage: scripts/sweep CHECKOUT [--seed N] [--count N] [--refactorings N] [--only OP]... [--check COMMAND] [--tests COMMAND] [--json FILE]
  --count  how many declarations; each gets about six operations (20)
  --refactorings  how many of each refactoring (0)
  --only   one of ${NAMES.join(", ")}
  --tests  a shell line that has to pass after each edit that must keep the meaning
  --check  a shell line that prints errors as PATH:LINE, in place of the checker that the manifests choose`;

function readArguments() {
  const text = { type: "string" };
  const options = { seed: text, count: text, refactorings: text, check: text, tests: text, json: text, only: { ...text, multiple: true } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const { seed = "1", count = "20", refactorings = "0", only, check, tests, json } = values;
  const isValid = positionals.length === 1 && [seed, count, refactorings].every((it) => /^\d+$/.test(it)) && (only ?? []).every((it) => NAMES.includes(it));
  if (!isValid) throw new Error(USAGE);
  const checkout = realpathSync(positionals[0]);
  const file = json ?? join(tmpdir(), `pillion-sweep-${basename(checkout)}-${seed}.json`);
  return { checkout, seed: Number(seed), count: Number(count), refactorings: Number(refactorings), only, command: check, tests, file };
}

async function main() {
  const { file, ...settings } = readArguments();
  const steps = sweep({ binary: realpathSync(process.env.PILLION_BINARY), ...settings });
  const { value: project } = await steps.next();
  console.log(`${project.language}, judged by ${project.checker}; ${project.oldErrors} errors before any edit; seed ${settings.seed}`);
  const results = [];
  for await (const result of steps) {
    results.push(result);
    console.error(`${results.length} ${result.operation} ${result.symbol}: ${result.reply.split("\n")[0]}`);
    if (result.faults.length > 0 || result.isFalseAlarm) console.log(replayText(result, project.checker));
    // After each one, so that an interrupted sweep keeps its results.
    writeFileSync(file, JSON.stringify({ ...settings, ...project, ...summarize(results), results }, null, 1));
  }
  if (results.length === 0) throw new Error("no operation applies to the sample. Give a larger --count");
  const summary = summarize(results);
  console.log(`${summaryText(summary, results)}\nresults: ${file}`);
  return summary.failures.length > 0 ? 1 : 0;
}

for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(2));
process.exitCode = await main().catch((error) => {
  console.error(error.message);
  return 2;
});
