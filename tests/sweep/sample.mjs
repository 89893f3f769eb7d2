// A seeded sample of a project's declarations, spread over their kinds and over tests and other code.
import { createHash } from "node:crypto";

const MOST_FILES = 400;
const TEST = /(^|\/)(tests?|__tests__|e2e)\/|[._](test|spec)\.|(^|\/)test_/;
const NOT_BUILT = /(^|\/)(vendor|testdata|node_modules)\//;
const GROUPS = {
  function: ["function"],
  method: ["method", "constructor"],
  type: ["class", "struct", "interface", "trait", "enum", "type"],
  field: ["field", "variant"],
  constant: ["constant", "variable"],
};

/** A number that only the seed and the key decide, so one declaration more does not reshuffle the others. */
export const draw = (seed, key) => createHash("sha256").update(`${seed} ${key}`).digest().readUInt32BE();

const shuffled = (items, seed, keyOf) => items.map((item) => [draw(seed, keyOf(item)), item]).sort(([a], [b]) => a - b).map(([, item]) => item);

// Rust's tests have any name.
const isTest = ({ path, name, signature }) => TEST.test(path) && (/^(test|should|Benchmark|Example|Fuzz)|Test/i.test(name) || signature === `fn ${name}()`);

/** Every declaration that it can choose, in the order of the sample. */
export async function sample({ pillion, copy, files, language, seed }) {
  const all = [];
  const sources = files.filter((path) => language.sources.test(path) && !NOT_BUILT.test(path));
  for (const path of shuffled(sources, seed, String).slice(0, MOST_FILES)) all.push(...(await declarationsOf(pillion, copy, path)));

  const strata = new Map();
  for (const declaration of shuffled(all, seed, (it) => it.symbol)) {
    const group = Object.keys(GROUPS).find((name) => GROUPS[name].includes(declaration.kind));
    if (!group || !/^#?[\p{L}_$][\p{L}\d_$]*$/u.test(declaration.name) || declaration.name === "_") continue;
    const stratum = TEST.test(declaration.path) ? "test" : group;
    strata.set(stratum, [...(strata.get(stratum) ?? []), declaration]);
  }
  const inTurn = [...strata.values()].flatMap((members) => members.map((member, turn) => [turn, member])).sort(([a], [b]) => a - b);
  return inTurn.map(([, it]) => ({ ...it, isTest: isTest(it), isBound: language.isBound(it, all) }));
}

async function declarationsOf(pillion, copy, path) {
  const { declarations } = await pillion.data("outline", { path, types: true, budget: 100_000 });
  const [lines, parents] = [copy.read(path).split("\n"), []];
  return declarations.items.map((item) => {
    const head = lines.slice(item.startLine - 1, Math.min(item.endLine, item.startLine + 2)).join("\n");
    parents[item.depth] = item;
    const parameters = item.parameters?.split(", ").filter((name) => name && !/^(&\s*)?(mut )?(self|cls|this)$/.test(name));
    return { ...item, path, head, parameters, parent: parents[item.depth - 1], symbol: `${path}::${item.qualified}@${item.startLine}` };
  });
}
