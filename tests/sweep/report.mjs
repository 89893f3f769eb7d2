// Counts a sweep's results, and words them.
import { FAULTS } from "./judge.mjs";

const MOST_REFUSED = { rename: 0.05, rename_local: 0.1, move_symbol: 0.1, change_signature: 0.1, rewrite: 0.1, code_action: 0.1 };
const LINES_SHOWN = 25;

const has = (fault) => (result) => result.faults.includes(fault);
const COUNTS = {
  made: (it) => !it.refusal,
  refused: (it) => Boolean(it.refusal),
  "broke the build": (it) => it.isBroken,
  "stated a gap": (it) => it.statesGap,
  [FAULTS.silent]: has("silent"),
  [FAULTS.missed]: (it) => (it.statesGap ? 0 : it.missed?.length),
  "errors missing under a stated gap": (it) => (it.statesGap ? it.missed.length : 0),
  [FAULTS.broke]: has("broke"),
  [FAULTS.failsTests]: has("failsTests"),
  "broken after `no use remains`": (it) => it.brokeUnused,
  [FAULTS.stillUsed]: has("stillUsed"),
  [FAULTS.notUndone]: has("notUndone"),
  [FAULTS.crashed]: has("crashed"),
  "false alarms": (it) => it.isFalseAlarm,
};

function tally(results) {
  const counts = Object.entries(COUNTS).map(([name, of]) => [name, results.reduce((sum, it) => sum + Number(of(it) ?? 0), 0)]);
  const times = results.map((it) => it.milliseconds).sort((a, b) => a - b);
  return { ...Object.fromEntries(counts), "median ms": times[times.length >> 1] ?? 0, "slowest ms": times.at(-1) ?? 0 };
}

export function summarize(results) {
  const names = [...new Set(results.map((it) => it.operation))];
  const counts = Object.fromEntries(names.map((name) => [name, tally(results.filter((it) => it.operation === name))]));
  const failures = [];
  const faulty = results.filter((it) => it.faults.length > 0).length;
  if (faulty > 0) failures.push(`${faulty} of ${results.length} operations have a fault`);
  for (const [name, share] of Object.entries(MOST_REFUSED)) {
    const { made = 0, refused = 0 } = counts[name] ?? {};
    if (refused > share * (made + refused)) failures.push(`${refused} of ${made + refused} of ${name} were refused`);
  }
  return { counts: { ...counts, all: tally(results) }, failures };
}

export function summaryText({ counts, failures }, results) {
  const columns = Object.keys(counts);
  const rows = [["", ...columns], ...Object.keys(counts.all).map((name) => [name, ...columns.map((column) => String(counts[column][name]))])];
  const width = (column) => Math.max(...rows.map((row) => row[column].length));
  const table = rows.map((row) => row.map((cell, column) => cell[column ? "padStart" : "padEnd"](width(column))).join("  "));
  const refusals = results.filter((it) => it.refusal).map((it) => `refused ${it.operation} ${it.symbol}: ${it.refusal}`);
  return [...refusals, "", ...table, "", failures.length > 0 ? `failed: ${failures.join("; ")}` : `passed: ${results.length} operations`].join("\n");
}

/** All that it takes to replay a fault or a false alarm in the checkout. */
export function replayText({ faults, tool, request, reply, errors = [], missed = [] }, checker) {
  const indented = (lines) => [...lines.slice(0, LINES_SHOWN), ...(lines.length > LINES_SHOWN ? ["…"] : [])].map((line) => `    ${line}`);
  const others = errors.filter((error) => !missed.includes(error));
  return [
    faults.length > 0 ? `FAULT: ${faults.map((fault) => FAULTS[fault]).join("; ")}` : "false alarm",
    `  pillion call ${tool} '${JSON.stringify(request).replaceAll("'", "'\\''")}'`,
    ...indented(reply.split("\n")),
    `  ${checker}: ${errors.length} new, of which the reply lacks ${missed.length}`,
    ...indented([...missed.map((it) => `lacks ${it.printed}`), ...others.map((it) => it.printed)]),
    "",
  ].join("\n");
}
