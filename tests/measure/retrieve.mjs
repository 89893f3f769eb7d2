#!/usr/bin/env node
// How often `retrieve`, given a commit's message on the commit's parent, has a source file that the commit
// changed among its first five; beside it, plain BM25 over the words of the same files.
// Usage: node tests/measure/retrieve.mjs PILLION CHECKOUT [COMMITS] [-v]. The checkout is left as it is.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const [pillion, checkout, wanted = "40"] = process.argv.slice(2).filter((argument) => argument !== "-v");
const SOURCE = /\.(go|rs|py|[jt]sx?|java|kt|rb|scala|c|cc|cpp|h|cs|php|swift)$/;
const TEST = /(^|\/)(tests?|test-d|testdata|\w*Test)\/|[._]test\.|(^|\/)test_/;
const FIRST = 5;

const scratch = mkdtempSync(join(tmpdir(), "pillion-retrieve-"));
const clone = join(scratch, "clone");
const env = { ...process.env, PILLION_STATE_DIR: join(scratch, "state") };
const run = (program, args) => execFileSync(program, args, { cwd: clone, env, encoding: "utf8", maxBuffer: 1 << 28 });
const git = (...args) => run("git", args).trim();
const words = (text) => text.toLowerCase().match(/[a-z0-9_]+/g) ?? [];

/** The newest commits that modify one to five source files besides tests. */
function* commits() {
  for (const id of git("rev-list", "--no-merges", "HEAD").split("\n")) {
    const modified = git("diff-tree", "-r", "--no-commit-id", "--name-only", "--diff-filter=M", id).split("\n");
    const changed = modified.filter((path) => SOURCE.test(path) && !TEST.test(path));
    const message = git("log", "-1", "--format=%B", id).replace(/^[\w-]+-by:.*$/gim, "");
    if (changed.length >= 1 && changed.length <= 5) yield { id, changed, message };
  }
}

function plainRanking(message, paths) {
  const files = paths.flatMap((path) => {
    try {
      const text = readFileSync(join(clone, path), "utf8");
      return text.includes("\0") ? [] : [{ path, words: words(text), score: 0 }];
    } catch {
      return [];
    }
  });
  const mean = files.reduce((sum, file) => sum + file.words.length, 0) / files.length;
  for (const term of new Set(words(message))) {
    const counts = files.map((file) => file.words.reduce((sum, word) => sum + (word === term), 0));
    const holders = counts.filter(Boolean).length;
    const rarity = Math.log(1 + (files.length - holders + 0.5) / (holders + 0.5));
    files.forEach((file, index) => {
      file.score += (rarity * counts[index] * 2.2) / (counts[index] + 1.2 * (0.25 + (0.75 * file.words.length) / mean));
    });
  }
  return files.sort((a, b) => b.score - a.score).map((file) => file.path);
}

function retrieved(message) {
  run(resolve(pillion), ["index"]);
  try {
    const reply = run(resolve(pillion), ["call", "retrieve", JSON.stringify({ query: message }), "--json"]);
    return JSON.parse(reply).data.files.map((file) => file.path);
  } catch {
    return [];
  }
}

execFileSync("git", ["clone", "--quiet", "--shared", "--no-checkout", checkout, clone]);
const result = { commits: 0, retrieve: 0, plainText: 0, plainTextOnSourceOnly: 0 };
try {
  for (const { id, changed, message } of commits()) {
    git("checkout", "--quiet", "--force", `${id}^`);
    const isHit = (ranking) => ranking.slice(0, FIRST).some((path) => changed.includes(path));
    const plain = plainRanking(message, git("ls-files", "-z").split("\0"));
    const ours = retrieved(message);
    result.retrieve += isHit(ours);
    result.plainText += isHit(plain);
    result.plainTextOnSourceOnly += isHit(plain.filter((path) => SOURCE.test(path) && !TEST.test(path)));
    if (process.argv.includes("-v") && !isHit(ours)) console.error(`missed ${changed}: ${message.split("\n")[0]}`);
    if (++result.commits === Number(wanted)) break;
  }
  console.log(JSON.stringify(result));
} finally {
  run(resolve(pillion), ["stop"]);
  rmSync(scratch, { recursive: true });
}
