// The refactorings that the sweep makes. Each keeps the program's meaning, and gives no call where it does not apply.
import { posix } from "node:path";
import { otherName, wordPattern } from "./operations.mjs";
import { draw } from "./sample.mjs";

const pick = (items, seed, key) => items[draw(seed, key) % items.length];

export const REFACTORINGS = {
  rename_local({ declaration: { path, startLine, symbol, parameters, isBound, isTest }, code, language, seed }) {
    const locals = [...code.matchAll(language.local)].map((match) => match[1]);
    const name = parameters && pick([...(isBound || isTest ? [] : parameters), ...locals].filter((it) => /^[a-z]\w*$/.test(it)), seed, `local ${symbol}`);
    if (!name) return;
    const bound = parameters.includes(name) ? code.indexOf("(", code.search(/\b(def|fn|func|function)\b|$/) % code.length) : code.search(new RegExp(language.local.source.replace("(\\w+)", name), "m"));
    const at = bound + code.slice(bound).search(new RegExp(wordPattern(name)));
    const request = { symbol: `${path}::${name}@${startLine + code.slice(0, at).split("\n").length - 1}`, newName: otherName(name) };
    return { tool: "rename", request, keepsBuild: true, renamed: [name, request.newName] };
  },

  // To a new file beside its own, or one time in three to a neighbour.
  move_symbol({ declaration, all, language, seed }) {
    const { path, symbol, depth, signature, kind, isTest, isBound } = declaration;
    const isMovable = language.name === "java" ? /\bstatic\b/.test(signature) || (depth === 0 && kind !== "field") : depth === 0;
    if (!isMovable || isBound || (isTest && language.name !== "go") || language.unmovable?.test(path)) return;
    const { dir, base } = posix.parse(path);
    const isNeighbour = (other) => other !== path && posix.dirname(other) === (dir || ".") && language.ending.exec(other)?.[0] === language.ending.exec(path)?.[0];
    const neighbours = [...new Set(all.map((other) => other.path))].filter((other) => isNeighbour(other) && !language.fixedFiles?.test(other));
    const fresh = language.name === "java" && depth === 0 ? `swept/${base}` : `${/^[A-Z]/.test(base) ? "Swept" : "swept_"}${base.replace(/^_+/, "")}`;
    const staysOld = draw(seed, `where ${symbol}`) % 3 === 0 && neighbours.length > 0 && !fresh.startsWith("swept/");
    const newPath = staysOld ? pick(neighbours, seed, `to ${symbol}`) : posix.join(dir, fresh);
    return { tool: "move_symbol", request: { symbols: [symbol], newPath }, keepsBuild: true, moved: [path, newPath] };
  },

  // It gains a first parameter, renames one, swaps the first two, or gains one and loses it again.
  change_signature({ declaration: { symbol, parameters, isBound, isTest, signature }, language, seed }) {
    if (!parameters || isBound || isTest) return;
    const own = parameters.map((_, index) => String(index + 1 + Number(language.receiver?.test(signature.slice(signature.search(/(?<!pub)\(/) + 1)) ?? false)));
    const [declared, argument] = language.added;
    const change = (parameters, more) => ({ op: "change_signature", symbol, parameters, ...more });
    const added = change([declared, ...own], { argument });
    const choices = [[added], [added, change(own.map((number) => String(Number(number) + 1)))]];
    if (/^[a-z]\w*$/.test(parameters[0] ?? "")) choices.push([change([`${parameters[0]} -> ${otherName(parameters[0])}`, ...own.slice(1)])]);
    if (own.length > 1 && !/[=*?]|\.\.\./.test(signature.split("(").slice(1).join("(").split(",").slice(0, own[1]).join())) {
      choices.push([change([own[1], own[0], ...own.slice(2)])]);
    }
    return { tool: "apply", request: { edits: pick(choices, seed, `signature ${symbol}`) }, keepsBuild: true, renamed: [parameters[0], otherName(parameters[0] ?? "")] };
  },

  // What `unused` lists comes first. Most of the others are refused, as they must be.
  safe_delete: ({ declaration: { symbol, name, isBound, isTest, isUnused, kind } }) =>
    (isUnused || (!isBound && !isTest && !["field", "variant", "method"].includes(kind))) && { tool: "delete_symbol", request: { symbol, safe: true }, keepsBuild: true, deleted: name },

  rewrite({ declaration: { path, symbol }, code, language, seed }) {
    const [syntax, newText] = pick(language.rewrites.filter(([syntax]) => code.includes(syntax.replace(/\$[A-Z]/g, ""))), seed, `rewrite ${symbol}`) ?? [];
    return syntax && { tool: "rewrite", request: { syntax, newText, glob: path }, keepsBuild: true, mayNotApply: true };
  },

  // One whole statement, the first argument of a call, or a local.
  code_action({ declaration: { path, symbol, startLine, parameters }, code, language, seed }) {
    const lines = code.split("\n").map((text, index) => ({ text, line: startLine + index })).slice(1);
    const statements = lines.filter(({ text }) => /^\s+[\w.]+\(.*\);?$/.test(text) && text.split("(").length === text.split(")").length);
    const choices = [
      ...statements.map(({ line }) => ({ line, title: "extract function", newName: language.name === "python" || language.name === "rust" ? "swept_part" : "sweptPart" })),
      ...statements.flatMap(({ line, text }) => (/\(([\w.]+\([^()]*\))/.exec(text)?.slice(1) ?? []).map((oldText) => ({ line, oldText, title: "extract variable", newName: "swept" }))),
      ...lines.flatMap(({ line, text }) => [...text.matchAll(language.local)].map(([, oldText]) => ({ line, oldText: `${oldText} `, title: "inline variable" }))),
    ];
    return parameters && choices.length > 0 && { tool: "code_action", request: { path, ...pick(choices, seed, `action ${symbol}`) }, keepsBuild: true, mayNotApply: true };
  },
};
