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
import { sample } from "./sample.mjs";

/** Yields `{ language, checker, oldErrors }`, then each operation's result. */
export async function* sweep({ binary, checkout, seed, count, only = Object.keys(OPERATIONS), command }) {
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
    yield { language: language.name, checker: checker.name, oldErrors: baseline.length };

    pillion = new Pillion(binary, copy.root, scratch);
    await pillion.index();
    const declarations = await sample({ pillion, copy, files, language, seed, count });
    if (declarations.length === 0) throw new Error(`found no ${language.name} declaration`);
    await pillion.warmUp(declarations);

    const made = new Set();
    for (const declaration of declarations) {
      const found = await pillion.data("find", { query: declaration.symbol, maxLines: 100_000, budget: 100_000 });
      const shown = found.declarations[0].body.text;
      for (const operation of only) {
        const call = OPERATIONS[operation]({ declaration, shown, language, copy, seed });
        const key = JSON.stringify(call);
        if (!call || made.has(key)) continue;
        made.add(key);
        yield { operation, symbol: declaration.symbol, ...(await attempt(call, { pillion, copy, checker, baseline })) };
      }
    }
  } finally {
    process.off("exit", cleanUp);
    cleanUp();
  }
}

async function attempt(call, { pillion, copy, checker, baseline }) {
  const before = await copy.snapshot();
  const reply = await pillion.call(call.tool, call.request);
  const changed = await copy.changedBetween(before, await copy.snapshot());
  const result = { tool: call.tool, request: call.request, reply: reply.text, milliseconds: reply.milliseconds, changed, faults: [] };

  if (reply.isError) {
    result.refusal = reply.text.split("\n")[0];
    if (reply.data.error?.kind === "internal") result.faults.push("crashed");
  } else {
    const errors = changed.length > 0 ? newErrors(baseline, await checker.check(), call) : [];
    Object.assign(result, { errors }, judge({ call, reply, errors, slack: checker.slack }));
    if (reply.data.files.length > 0) await pillion.call("revert", { revision: `r${reply.data.previousRevision}` });
  }

  const left = await copy.changedBetween(before, await copy.snapshot());
  if (left.some((path) => changed.includes(path))) {
    result.faults.push("notUndone");
    await copy.restore(before);
  }
  return result;
}
