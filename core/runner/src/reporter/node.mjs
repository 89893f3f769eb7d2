// A reporter for node:test, with a line for each test.
// @ts-check

/** @param {AsyncIterable<import("node:test/reporters").TestEvent>} events */
export default async function* report(events) {
  /** @type {string[]} */
  const suites = [];
  for await (const event of events) {
    if (event.type === "test:start") suites.splice(event.data.nesting, Infinity, event.data.name);
    if (event.type !== "test:pass" && event.type !== "test:fail") continue;
    const { name, nesting, file = "", skip, todo, details } = event.data;
    const error = event.type === "test:fail" ? event.data.details.error : undefined;
    // A file is reported as a test when it has none that ran.
    const isFile = nesting === 0 && /\.[cm]?[jt]sx?$/.test(name) && decodeURI(file).endsWith(name);
    const failsItself = error && !("failureType" in error && error.failureType === "subtestsFailed");
    if ((isFile || details.type === "suite" || error) && !failsItself) continue;
    const record = {
      file: file.startsWith("file:") ? (await import("node:url")).fileURLToPath(file) : file,
      name: isFile ? "" : [...suites.slice(0, nesting), name].join(" > "),
      outcome: skip || todo ? "skipped" : error ? "failed" : "passed",
      text: error ? (error.cause?.stack ?? error.message) : "",
    };
    yield `${JSON.stringify(record)}\n`;
  }
}
