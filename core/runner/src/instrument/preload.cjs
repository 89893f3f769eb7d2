// Loaded into each process of a JavaScript runner. In those that run tests, it tells a tracer where each begins and ends.
// @ts-check
const { subscribe } = require("node:diagnostics_channel");
const Module = require("node:module");
const { dirname, join } = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { workerData } = require("node:worker_threads");
const { Tracer } = require("./v8.cjs");

const { env, argv } = process;

/** @param {() => void} [onScript] */
function start(onScript) {
  const tracer = new Tracer(onScript);
  for (const channel of ["child_process", "worker_threads"]) subscribe(channel, () => (tracer.isOpaque = true));
  return tracer;
}

/** A program that a test starts is not a runner. */
function stopSpreading() {
  delete env.PILLION_TRACED_RUNNER;
}

/** Replaces what a CommonJS module exports. @param {RegExp} name @param {(exported: any) => any} wrap */
function onLoad(name, wrap) {
  const loader = /** @type {any} */ (Module);
  const [load, wrapped] = [loader._load, new Map()];
  loader._load = function (/** @type {string} */ request, /** @type {unknown[]} */ ...rest) {
    const exported = load.call(this, request, ...rest);
    if (!name.test(request)) return exported;
    if (!wrapped.has(exported)) wrapped.set(exported, wrap(exported));
    return wrapped.get(exported);
  };
}

/** The titles from the outermost suite to the test. @param {any} item @param {(item: any) => any} parentOf @returns {string[]} */
const titlesOf = (item, parentOf) => (parentOf(item) ? [...titlesOf(parentOf(item), parentOf), item.name] : []);

/** @type {Record<string, () => void>} */
const RUNNERS = {
  mocha() {
    const tracer = start();
    onLoad(/^\.\/runner(\.c?js)?$/, (exported) => {
      const prototype = (exported.Runner ?? exported).prototype;
      const emit = prototype?.emit;
      if (!prototype?.runTest) return exported;
      prototype.emit = function (/** @type {string} */ event, /** @type {any} */ item, /** @type {unknown[]} */ ...rest) {
        stopSpreading();
        // A test's `afterEach` hooks come after its own last event.
        const isSuites = event === "hook" && /^"(before|after) all"/.test(item.title);
        if (isSuites || ["test", "suite", "suite end"].includes(event)) tracer.end("test");
        if (event === "test") tracer.running.set("test", { place: item.file, name: item.titlePath() });
        return emit.call(this, event, item, ...rest);
      };
      return exported;
    });
  },

  jest() {
    const tracer = start();
    onLoad(/jest-circus[\\/](build[\\/])?runner\.js$/, (exported) => {
      const run = exported.default ?? exported;
      return async (/** @type {any[]} */ ...all) => {
        const [, , environment, , place] = all;
        const handle = environment.handleTestEvent?.bind(environment);
        delete environment.global.process.env.PILLION_TRACED_RUNNER;
        stopSpreading();
        environment.handleTestEvent = (/** @type {any} */ event, /** @type {unknown} */ state) => {
          const { name, test } = event;
          if (name === "test_start") tracer.begin(test, { place, name: titlesOf(test, (item) => item.parent) });
          if (name === "test_done") tracer.end(test);
          if (name === "test_skip" || name === "test_todo") tracer.running.delete(test);
          // A concurrent test starts before its event.
          if (name === "test_start" && test.concurrent) tracer.isOpaque = true;
          return handle?.(event, state);
        };
        return run(...all).finally(() => tracer.restart());
      };
    });
  },

  vitest() {
    if (!env.VITEST) return;
    stopSpreading();
    const followed = new WeakSet();
    const tracer = start(() => {
      const state = /** @type {any} */ (globalThis).__vitest_worker__;
      if (!state || followed.has(state)) return;
      followed.add(state);
      let { current } = state;
      const set = (/** @type {any} */ task) => {
        tracer.flush();
        for (const test of /** @type {any[]} */ ([...tracer.running.keys()])) if (!test.concurrent || test.result?.state !== "run") tracer.running.delete(test);
        const name = () => titlesOf(task, (item) => (item.filepath ? undefined : (item.suite ?? item.file)));
        if (task?.type === "test" && ["run", "queued"].includes(task.mode)) tracer.running.set(task, { place: task.file.filepath, name: name() });
        current = task;
      };
      Object.defineProperty(state, "current", { get: () => current, set, enumerable: true, configurable: true });
    });
  },

  ava() {
    if (!workerData?.options?.projectDir && !/[\\/]ava[\\/]lib[\\/]worker[\\/]/.test(argv[1] ?? "")) return;
    stopSpreading();
    const tracer = start();
    const runner = join(dirname(require.resolve("ava", { paths: [process.cwd()] })), "../lib/runner.js");
    void import(pathToFileURL(runner).href).then(({ default: { prototype } }) => {
      const { runTest } = prototype;
      let turn = Promise.resolve();
      // Tests that ran side by side could not be told apart.
      prototype.runTest = function (/** @type {{ title: string }} */ task, /** @type {unknown[]} */ ...rest) {
        const result = turn.then(() => {
          tracer.begin(task, { place: this.file.startsWith("file:") ? fileURLToPath(this.file) : this.file, name: [task.title] });
          return runTest.call(this, task, ...rest).finally(() => tracer.end(task));
        });
        turn = result.catch(() => undefined);
        return result;
      };
    });
  },

  node() {
    if (process.execArgv.includes("--test") || !argv[1] || /node_modules/.test(argv[1]) || !require("node:worker_threads").isMainThread) return;
    stopSpreading();
    const [tracer, { beforeEach, afterEach }] = [start(), require("node:test")];
    const nameOf = (/** @type {any} */ test) => String(test.fullName ?? test.name);
    beforeEach((test) => tracer.begin(nameOf(test), { place: argv[1], name: nameOf(test).split(" > ") }));
    afterEach((test) => tracer.end(nameOf(test)));
    process.on("exit", () => tracer.flush());
  },
};

RUNNERS[env.PILLION_TRACED_RUNNER ?? ""]?.();
