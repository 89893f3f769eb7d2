// Takes V8's precise coverage at the start and end of each test, and maps it back to the source.
// @ts-check
const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const { Session } = require("node:inspector");
const { SourceMap } = require("node:module");
const { join, sep } = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { threadId } = require("node:worker_threads");

const ROOT = `${process.env.PILLION_TRACED_ROOT}${sep}`;
const [LOADED, ANYWHERE] = [0, -1];
// Tests replace globals, and fake timers and file systems.
const { stringify, parse } = JSON;

/** @typedef {{ place: string, name: string[] }} Test */
/** @typedef {{ file: string, source: string, starts: number[], map?: SourceMap, base: URL, isPlain: boolean }} Script */

/** @param {string} url */
function ownFile(url) {
  const file = url.startsWith("file:") ? fileURLToPath(url) : url.replace(/\?.*/, "");
  return file.startsWith(ROOT) && !file.slice(ROOT.length).split(sep).includes("node_modules") ? file : undefined;
}

exports.Tracer = class {
  #session = new Session();
  /** @type {Map<string, { file: string, mapUrl?: string, script?: Script }>} */
  #scripts = new Map();
  #traces = 0;
  /** @type {Map<unknown, Test>} */
  running = new Map();
  isOpaque = false;

  /** @param {() => void} [onScript] */
  constructor(onScript) {
    this.#session.connect();
    this.#session.on("Debugger.scriptParsed", ({ params }) => {
      const file = ownFile(params.url);
      if (file) this.#scripts.set(params.scriptId, { file, mapUrl: params.sourceMapURL });
      if (file) onScript?.();
    });
    this.#ask("Debugger.enable");
    this.#ask("Debugger.setSkipAllPauses", { skip: true });
    this.#ask("Profiler.enable");
    this.#ask("Profiler.startPreciseCoverage", { callCount: true, detailed: false });
  }

  /** @param {unknown} key @param {Test} test */
  begin(key, test) {
    this.flush();
    this.running.set(key, test);
  }

  /** @param {unknown} key */
  end(key) {
    this.flush();
    this.running.delete(key);
  }

  /** For a worker that goes on to another test file, with modules of its own. */
  restart() {
    this.flush();
    this.running.clear();
    this.#traces += 1;
  }

  flush() {
    /** @type {Record<string, number[]>} */
    const lines = {};
    let hasLoaded = false;
    for (const { scriptId, functions } of this.#ask("Profiler.takePreciseCoverage").result) {
      const script = this.#script(scriptId);
      if (!script) continue;
      for (const { functionName, ranges } of functions) {
        const { startOffset, endOffset, count } = ranges[0];
        if (count === 0) continue;
        const isWhole = functionName === "" && startOffset === 0 && endOffset >= script.source.length;
        const isModule = isWhole || functionName === "Object.<anonymous>" || script.source.startsWith("async (__vi", startOffset);
        hasLoaded ||= isModule;
        for (const offset of [startOffset, endOffset - 1]) {
          const [file, line] = placeOf(script, offset);
          if (file) (lines[file] ??= []).push(isModule ? LOADED : line);
        }
      }
    }
    // A module runs once, whichever test imports it first.
    const tests = [...this.running.values()];
    const intervals = [{ tests, lines, isOpaque: this.isOpaque && tests.length > 0 }, ...(hasLoaded && tests.length > 0 ? [{ lines }] : [])];
    this.isOpaque = false;
    appendFileSync(join(__dirname, `${process.pid}-${threadId}-${this.#traces}.trace`), intervals.map((it) => `${stringify(it)}\n`).join(""));
  }

  /** A session on its own thread answers at once. @param {string} method @param {object} [params] @returns {any} */
  #ask(method, params) {
    let answer;
    this.#session.post(method, params, (_error, result) => (answer = result));
    return answer;
  }

  /** @param {string} scriptId */
  #script(scriptId) {
    const known = this.#scripts.get(scriptId);
    if (known) known.script ??= read(known.file, this.#ask("Debugger.getScriptSource", { scriptId })?.scriptSource ?? "", known.mapUrl);
    return known?.script;
  }
};

/** @param {string} file @param {string} source @param {string} [mapUrl] @returns {Script} */
function read(file, source, mapUrl) {
  const starts = [0, ...Array.from(source.matchAll(/\n/g), ({ index = 0 }) => index + 1)];
  const script = { file, source, starts, base: pathToFileURL(file), isPlain: false };
  try {
    if (!mapUrl) return { ...script, isPlain: Math.abs(readFileSync(file, "utf8").split("\n").length - starts.length) <= 2 };
    const url = new URL(mapUrl, script.base);
    const isInline = url.protocol === "data:";
    const payload = parse(isInline ? Buffer.from(mapUrl.slice(mapUrl.indexOf(",") + 1), "base64").toString() : readFileSync(url, "utf8"));
    const base = new URL(payload.sourceRoot?.replace(/([^/])$/, "$1/") || ".", isInline ? script.base : url);
    return { ...script, map: new SourceMap(payload), base };
  } catch {
    return script;
  }
}

/** The source file and line. @param {Script} script @param {number} offset @returns {[string | undefined, number]} */
function placeOf({ file, starts, map, base, isPlain }, offset) {
  let [line, after] = [0, starts.length];
  while (after - line > 1) {
    const middle = (line + after) >> 1;
    if (starts[middle] <= offset) line = middle;
    else after = middle;
  }
  if (!map) return [file, isPlain ? line + 1 : ANYWHERE];
  const entry = map.findEntry(line, offset - starts[line]);
  if (!("originalSource" in entry) || entry.originalSource === undefined) return [file, LOADED];
  const url = URL.canParse?.(entry.originalSource, base.href) === false ? base : new URL(entry.originalSource, base);
  const original = url.protocol === "file:" && existsSync(url) ? ownFile(url.href) : file;
  return [original, entry.originalLine + 1];
}
