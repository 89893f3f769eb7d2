// The project's own compiler or type checker, chosen from its manifests, and the errors that it prints.
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { run, stdoutOf } from "./process.mjs";

/** Two compilers put one error on different lines of a statement, or on a method's annotation and on its name. */
const OTHER_COMPILER = 3;

/** Each gives its commands, and `slack`: how many lines from its own an error may be reported. */
const CHECKERS = {
  go: async () => ({
    // Compiles the packages and their tests, and links and runs nothing. `go vet` would stop at the first error.
    commands: [["go", "list", "-e", "-export", "-test", "-gcflags=-e", "-f", "{{with .Error}}{{.}}{{end}}{{range .DepsErrors}}\n{{.}}{{end}}", "./..."]],
  }),

  rust: async ({ scratch }) => ({
    commands: [["cargo", "check", "--quiet", "--workspace", "--all-targets", "--keep-going", "--message-format=short", "--target-dir", join(scratch, "target")]],
  }),

  async typescript({ copy, files, scratch }) {
    const commands = [];
    const projects = new Set(files.filter((path) => /(^|\/)tsconfig\.json$/.test(path)));
    for (const project of projects) {
      const name = files.some((path) => path.endsWith(".vue") && join(path).startsWith(dirname(project).replace(/^\.$/, ""))) ? "vue-tsc" : "tsc";
      const program = nearest(copy, dirname(project), "node_modules/.bin", name);
      const shown = JSON.parse(await stdoutOf(program, ["--project", project, "--showConfig"], { cwd: copy.root }));
      for (const { path } of shown.references ?? []) projects.add(join(dirname(project), path, path.endsWith(".json") ? "" : "tsconfig.json"));
      if (!shown.files?.length) continue;
      const cache = join(scratch, `${commands.length}.tsbuildinfo`);
      commands.push([program, "--project", project, "--noEmit", "--pretty", "false", "--incremental", "--tsBuildInfoFile", cache]);
    }
    return { commands };
  },

  async python({ copy, scratch }) {
    const settings = copy.has("pyproject.toml") ? copy.read("pyproject.toml") : "";
    const usesPyright = copy.has("pyrightconfig.json") || settings.includes("[tool.pyright");
    if (!usesPyright && (copy.has("mypy.ini") || settings.includes("[tool.mypy"))) {
      return { commands: [[nearest(copy, ".", ".venv/bin", "mypy"), "--no-pretty", "--cache-dir", join(scratch, "mypy"), "."]], slack: OTHER_COMPILER };
    }
    const interpreter = copy.has(".venv/bin/python") ? ["--pythonpath", join(copy.root, ".venv/bin/python")] : [];
    return { commands: [["pyright", "--level", "error", ...interpreter, "."]] };
  },

  async java({ copy, scratch }) {
    const [libraries, sources] = [join(scratch, "classpath"), join(scratch, "sources")];
    writeFileSync(libraries, "");
    if (copy.has("pom.xml") && copy.read("pom.xml").includes("<dependencies>")) {
      await stdoutOf("mvn", ["--quiet", "--batch-mode", "dependency:build-classpath", `-Dmdep.outputFile=${libraries}`], { cwd: copy.root });
    }
    // One javac for all sources is several times faster than Maven. It goes on after errors, and writes no classes.
    const stops = ["-XDshould-stop.ifError=FLOW", "-XDshould-stop.ifNoError=FLOW", "-Xmaxerrs", "10000", "-J-XX:TieredStopAtLevel=1"];
    const classpath = readFileSync(libraries, "utf8") || scratch;
    return {
      commands: [["javac", ...stops, "-nowarn", "-proc:none", "-encoding", "UTF-8", "-d", scratch, "-cp", classpath, `@${sources}`]],
      slack: OTHER_COMPILER,
      async prepare() {
        const folders = copy.has("pom.xml") ? /(^|\/)src\/(main|test)\/java\// : /^/;
        const isSource = (path) => folders.test(path) && /(?<!module-info)\.java$/.test(path);
        writeFileSync(sources, (await copy.files()).filter(isSource).map((path) => JSON.stringify(path)).join("\n"));
      },
    };
  },
};

/** The project's own copy of a program, from `folder` upwards, or else its name for PATH. */
function nearest(copy, folder, bin, name) {
  if (copy.has(join(folder, bin, name))) return join(copy.root, folder, bin, name);
  return folder === "." ? name : nearest(copy, dirname(folder), bin, name);
}

export async function chooseChecker({ language, command, ...project }) {
  const given = { commands: [["sh", "-c", command]], slack: OTHER_COMPILER };
  const { commands, slack = 0, prepare } = command ? given : await CHECKERS[language.name](project);
  if (commands.length === 0) throw new Error("found no project to check. Give the command with --check");
  const { copy } = project;

  /** Each error as `{ path, line, message, source, printed }`. A failure that names no place is one error with no path. */
  async function check() {
    await prepare?.();
    const errors = new Map();
    for (const [program, ...args] of commands) {
      const { status, output } = await run(program, args, { cwd: copy.root, env: { ...process.env, NO_COLOR: "1" } });
      const found = parseErrors(output, copy.root);
      if (status !== 0 && found.length === 0) found.push({ path: null, message: "failed", printed: output.trim().slice(-2000) });
      // A file that is built twice, as for a library and for its tests, has its errors printed twice.
      found.forEach((error) => errors.set(JSON.stringify([error.path, error.line, error.column, error.message]), error));
    }
    const sourceOf = ({ path, line }) => (path && copy.has(path) ? (copy.read(path).split("\n")[line - 1] ?? "").trim() : "");
    return [...errors.values()].map((error) => ({ ...error, source: sourceOf(error) }));
  }
  return { name: command ?? commands[0][0].split("/").at(-1), slack, check };
}

/** `a.go:1:2: …`, `a.py:1:2 - error: …`, `A.java:1: error: …`, `a.ts(1,2): error …` and `[ERROR] A.java:[1,2] …`. */
const PLACED = /^\s*(?:\[ERROR\] |vet: )?([^\s:][^:]*?\.\w+)(?::(\d+)(?::(\d+))?(?::| -)|\((\d+),(\d+)\):|:\[(\d+),(\d+)\]) (.*)$/;

export function parseErrors(output, root) {
  return output.split(/\r?\n/).flatMap((printed) => {
    const [, file, ...rest] = PLACED.exec(printed) ?? [];
    const message = rest.pop();
    // Go indents the other places that an error mentions with a tab.
    if (!file || printed.startsWith("\t") || /^(warning|note|information|help)\b/.test(message)) return [];
    if (!existsSync(resolve(root, file))) return [];
    const [line, column] = rest.filter(Boolean).map(Number);
    return [{ path: relative(root, realpathSync(resolve(root, file))), line, column, message, printed: printed.trim().replaceAll(`${root}/`, "") }];
  });
}
