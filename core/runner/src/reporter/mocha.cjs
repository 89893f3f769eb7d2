// A reporter for mocha: it leaves out the files that were not chosen, and has a line for each test.
// @ts-check
const { appendFileSync, readFileSync, realpathSync } = require("node:fs");
const { createRequire } = require("node:module");
const { join, resolve } = require("node:path");

/** @type {typeof import("mocha")} */
const Mocha = createRequire(realpathSync(process.argv[1]))("mocha");
/** @type {{ selection: string[] }} */
const { selection } = JSON.parse(readFileSync(join(__dirname, "order.json"), "utf8"));
const chosen = new Set(selection.map((path) => resolve(path)));

/** @param {import("mocha").Runnable} test @param {string} outcome @param {Error} [error] */
function write(test, outcome, error) {
  const record = { file: test.file ?? "", name: test.fullTitle(), outcome, text: error?.stack ?? "" };
  appendFileSync(join(__dirname, "results"), `${JSON.stringify(record)}\n`);
}

module.exports = class extends Mocha.reporters.Spec {
  /** @param {import("mocha").Runner} runner @param {import("mocha").MochaOptions} options */
  constructor(runner, options) {
    super(runner, options);
    /** @param {{ file?: string }} item */
    const isChosen = ({ file }) => chosen.size === 0 || chosen.has(file ?? "");
    runner.suite.suites = runner.suite.suites.filter(isChosen);
    runner.suite.tests = runner.suite.tests.filter(isChosen);
    runner.on("pass", (test) => write(test, "passed"));
    runner.on("pending", (test) => write(test, "skipped"));
    runner.on("fail", (test, error) => write(test, "failed", error));
  }
};
