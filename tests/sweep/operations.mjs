// The calls that the sweep makes on a declaration. Each gives none where it does not apply.
//
// `keepsBuild` marks one that must be right or refused. `renamed` and `moved` say how old errors will read afterwards.
import { posix } from "node:path";
import { draw } from "./sample.mjs";

const CALLABLE = ["function", "method", "constructor"];

export const OPERATIONS = {
  rename: ({ declaration }) => !declaration.isBound && rename(declaration),

  // `__init__`, or a library's method that is overridden: a refusal is the right answer, so these are counted apart.
  rename_bound: ({ declaration }) => declaration.isBound && rename(declaration),

  delete_symbol: ({ declaration: { symbol, name } }) => ({ tool: "delete_symbol", request: { symbol }, deleted: name }),

  replace_same: ({ declaration: { symbol }, shown }) => ({ tool: "replace_symbol", request: { symbol, newCode: shown }, keepsBuild: true }),

  // The same code, in a form that Pillion cannot take for no change.
  replace_shifted({ declaration: { symbol }, shown, language }) {
    const [margin] = /^[ \t]*/.exec(shown);
    const lines = shown.split("\n").map((line) => (line.startsWith(margin) ? line.slice(margin.length) : line));
    return { tool: "replace_symbol", request: { symbol, newCode: [`${language.comment} Swept.`, ...lines].join("\n") }, keepsBuild: true };
  },

  move_file({ declaration: { path, symbol }, language, seed }) {
    if (language.fixedFiles?.test(path)) return;
    const { dir, base } = posix.parse(path);
    const newPath = posix.join(dir, draw(seed, `move ${symbol}`) % 3 === 0 ? `swept/${base}` : `${/^[A-Z]/.test(base) ? "Swept" : "swept_"}${base}`);
    return { tool: "move_file", request: { path, newPath }, moved: [path, newPath] };
  },

  // A function gains a first parameter, or another result type. Anything else gets another type, or loses its name.
  signature({ declaration, language, copy, seed }) {
    const { path, startLine, endLine, kind, symbol } = declaration;
    const code = copy.read(path).split(/\r?\n/).slice(startLine - 1, endLine).join("\n");
    const changes = CALLABLE.includes(kind) ? [withParameter, withOtherType] : [withOtherType];
    if (draw(seed, `signature ${symbol}`) % 3 === 0) changes.reverse();
    const newText = [...changes, withOtherName].map((change) => change(code, declaration, language)).find(Boolean);
    return newText && { tool: "apply", request: { edits: [{ op: "replace_range", path, startLine, endLine, newText }], format: false } };
  },
};

function rename({ symbol, name }) {
  const newName = otherName(name);
  return { tool: "rename", request: { symbol, newName }, keepsBuild: true, renamed: [name, newName] };
}

/** Keeps the start, which makes a test or an export, and the style. */
export function otherName(name) {
  if (name.length > 1 && name === name.toUpperCase()) return `${name}_SWEPT`;
  return name === name.toLowerCase() ? `${name}_swept` : `${name}Swept`;
}

export const wordPattern = (name) => `(?<![\\w$])${name.replaceAll("$", "\\$&")}(?![\\w$])`;

const inserted = (code, at, text) => code.slice(0, at) + text + code.slice(at);

function endOf(pattern, code) {
  const match = new RegExp(pattern).exec(code);
  return match ? match.index + match[0].length : undefined;
}

function withParameter(code, { name }, { parameter, receiver }) {
  const start = endOf(`${wordPattern(name)}(\\s*=\\s*(async\\s*)?)?(<[^(]*>|\\[[^(]*\\])?\\(`, code);
  if (start === undefined) return;
  const own = receiver?.exec(code.slice(start));
  if (own) return inserted(code, start + own[0].length, `, ${parameter}`);
  return inserted(code, start, /^\s*\)/.test(code.slice(start)) ? parameter : `${parameter}, `);
}

function withOtherType(code, { name }, { retype }) {
  const at = endOf(retype.pattern.source.replace("NAME", () => wordPattern(name)), code);
  return at !== undefined && inserted(code, at, retype.text);
}

function withOtherName(code, { name }) {
  const at = endOf(wordPattern(name), code);
  return at !== undefined && inserted(code, at, otherName(name).slice(name.length));
}
