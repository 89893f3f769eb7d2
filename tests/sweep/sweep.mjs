// Edits a sample of a project's declarations through Pillion, has the project's checker judge each edit, and undoes it.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chooseChecker } from "./checkers.mjs";
import { Copy } from "./copy.mjs";
import { judge, newErrors } from "./judge.mjs";
import { languageOf } from "./languages.mjs";
import { OPERATIONS } from "./operations.mjs";
import { Pillion } from "./pillion.mjs";
import { run } from "./process.mjs";
import { REFACTORINGS } from "./refactorings.mjs";
import { sample } from "./sample.mjs";

/** Yields `{ language, checker, oldErrors }`, then each operation's result. */
export async function* sweep({ binary, checkout, seed, count, refactorings = 0, only, command, tests }) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "pillion-sweep-")));
  let pillion;
  const cleanUp = () => {
    pillion?.stop();
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  };
  process.on("exit", cleanUp);
  try {
    const copy = await Copy.of(checkout, scratch);
    const files = await copy.files();
    const language = languageOf(files);
    const checker = await chooseChecker({ language, command, copy, files, scratch });
    const baseline = await checker.check();
    const failure = baseline.find(({ path }) => !path);
    if (failure) throw new Error(`${checker.name} fails before any edit, and names no place. Install the dependencies, or give --check:\n${failure.printed}`);
    const test = async () => (tests ? run("sh", ["-c", tests], { cwd: copy.root }) : { status: 0 });
    const { status, output } = await test();
    if (status !== 0) throw new Error(`\`${tests}\` fails before any edit:\n${output}`);
    yield { language: language.name, checker: checker.name, oldErrors: baseline.length };

    pillion = new Pillion(binary, copy.root, scratch);
    await pillion.index();
    const all = await sample({ pillion, copy, files, language, seed });
    if (all.length === 0) throw new Error(`found no ${language.name} declaration`);
    await pillion.warmUp(all.slice(0, Math.max(count, 5)));

    const [made, judges] = [new Set(), { pillion, copy, checker, baseline, test }];
    const isNew = (call) => call && made.size < made.add(JSON.stringify(call)).size;
    const chosen = (operations) => Object.entries(operations).filter(([name]) => only?.includes(name) ?? true);
    for (const declaration of all.slice(0, count)) {
      const found = await pillion.data("find", { query: declaration.symbol, maxLines: 100_000, budget: 100_000 });
      const shown = found.declarations[0].body.text;
      for (const [operation, callFor] of chosen(OPERATIONS)) {
        const call = callFor({ declaration, shown, language, copy, seed });
        if (isNew(call)) yield { operation, symbol: declaration.symbol, ...(await attempt(call, judges)) };
      }
    }
    for (const [operation, callFor] of chosen(REFACTORINGS)) {
      let left = refactorings;
      for (const declaration of operation === "safe_delete" && left > 0 ? await unusedFirst(pillion, all) : all) {
        const code = copy.read(declaration.path).split(/\r?\n/).slice(declaration.startLine - 1, declaration.endLine).join("\n");
        const call = left > 0 && callFor({ declaration, code, all, language, seed });
        const result = isNew(call) && (await attempt(call, judges));
        if (!result || (call.mayNotApply && ["not_found", "ambiguous"].includes(result.errorKind))) continue;
        left--;
        yield { operation, symbol: declaration.symbol, ...result };
      }
    }
  } finally {
    process.off("exit", cleanUp);
    cleanUp();
  }
}

async function unusedFirst(pillion, declarations) {
  const { items } = (await pillion.data("unused", { public: true, budget: 100_000 })).declarations;
  const isUnused = ({ path, qualified }) => items.some((it) => it.path === path && it.name === qualified && !it.onlyInTests);
  return [...declarations.filter(isUnused).map((it) => ({ ...it, isUnused: true })), ...declarations.filter((it) => !isUnused(it))];
}

async function attempt(call, { pillion, copy, checker, baseline, test }) {
  const before = await copy.snapshot();
  const reply = await pillion.call(call.tool, call.request);
  const changed = await copy.changedBetween(before, await copy.snapshot());
  const result = { tool: call.tool, request: call.request, reply: reply.text, milliseconds: reply.milliseconds, changed, faults: [] };

  if (reply.isError) {
    [result.refusal, result.errorKind] = [reply.text.split("\n")[0], reply.data.error?.kind];
    if (result.errorKind === "internal") result.faults.push("crashed");
  } else {
    const errors = changed.length > 0 ? newErrors(baseline, await checker.check(), call) : [];
    Object.assign(result, { errors }, judge({ call, reply, errors, slack: checker.slack }));
    if (call.keepsBuild && errors.length === 0 && changed.length > 0 && reply.data.cautions.length === 0) {
      const { status, output } = await test();
      if (status !== 0) Object.assign(result, { faults: [...result.faults, "failsTests"], reply: `${reply.text}\n${output.slice(-1500)}` });
    }
    if (reply.data.files.length > 0) await pillion.call("revert", { revision: `r${reply.data.previousRevision}` });
  }

  const left = await copy.changedBetween(before, await copy.snapshot());
  if (left.some((path) => changed.includes(path))) {
    result.faults.push("notUndone");
    await copy.restore(before);
  }
  return result;
}
