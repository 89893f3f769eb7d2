// Runs the tests that uncommitted changes can reach, and shows the results in the Testing view.
import * as vscode from "vscode";
import { headline } from "../words";
import type { Worktree } from "../worktree";
import type { Worktrees } from "../worktrees";
import { command } from "./register";

interface Selected {
  path: string;
  /** Null for the whole file. */
  name: string | null;
}

interface TestId {
  path: string | null;
  name: string;
}

interface Failure {
  id: TestId | null;
  test: string | null;
  path: string | null;
  line: number | null;
  message: string;
}

interface Report {
  verdict: "passed" | "failed" | "unavailable" | "running" | "timed out";
  job: string | null;
  seconds: number;
  runs: { failures: Failure[] }[];
  tests?: (TestId & { outcome: "passed" | "failed" | "skipped" | "notRun" })[];
  isNeedless: boolean;
}

export function registerTests(worktrees: Worktrees): vscode.Disposable[] {
  // Made on first use, so that the Testing view does not appear in a window that never asks.
  let made: { controller: vscode.TestController; profile: vscode.TestRunProfile } | undefined;

  function make(): NonNullable<typeof made> {
    const controller = vscode.tests.createTestController("pillion", "Pillion");
    const profile = controller.createRunProfile("Affected Tests", vscode.TestRunProfileKind.Run, async (request) => {
      const asked = (worktree: Worktree) => request.include?.some((item) => topOf(item).id === worktree.root) ?? true;
      for (const worktree of worktrees.all.filter(asked)) await run(controller, profile, worktree);
    });
    return { controller, profile };
  }

  async function runAffected(): Promise<void> {
    const worktree = await worktrees.choose();
    if (!worktree) return;
    const { controller, profile } = (made ??= make());
    await vscode.commands.executeCommand("workbench.view.testing.focus");
    await run(controller, profile, worktree);
  }

  return [command("runAffectedTests", runAffected), new vscode.Disposable(() => made?.controller.dispose())];
}

const failedLast = new WeakMap<vscode.TestItem, Selected[]>();

async function run(
  controller: vscode.TestController,
  profile: vscode.TestRunProfile,
  worktree: Worktree,
): Promise<void> {
  // As VS Code does before any other test run.
  if (vscode.workspace.getConfiguration("testing").get("saveBeforeTest") === true) await worktree.buffers?.saveAll();
  const selection = await worktree.call<{ tests?: Selected[] }>("get_affected_tests", { scope: "shallow" });
  const top =
    controller.items.get(worktree.root) ??
    controller.createTestItem(worktree.root, `Affected tests in ${worktree.name}`);
  controller.items.add(top);
  const child = (parent: vscode.TestItem, id: string, uri: vscode.Uri) => {
    const item = parent.children.get(id) ?? controller.createTestItem(id, id, uri);
    parent.children.add(item);
    return item;
  };
  const itemOf = ({ path, name }: Selected) => {
    const file = child(top, path, worktree.uri(path));
    return name ? child(file, name, worktree.uri(path)) : file;
  };
  const tests = (selection.data.tests ?? []).map((test) => ({ ...test, item: itemOf(test) }));

  // A mended test may be out of any change's reach, and is run again all the same.
  const earlier = failedLast.get(top) ?? [];
  const isSelected = ({ path, name }: Selected) =>
    tests.some((test) => test.path === path && (test.name === null || test.name === name));
  const mended = earlier.filter((test) => !isSelected(test)).map((test) => ({ ...test, item: itemOf(test) }));

  const results = controller.createTestRun(new vscode.TestRunRequest([top], undefined, profile), "Affected tests");
  const print = (text: string) => results.appendOutput(`${text}\n\n`.replace(/\r?\n/g, "\r\n"));
  try {
    print(selection.text);
    [top, ...[...tests, ...mended].map(({ item }) => item)].forEach((item) => results.started(item));
    const failed = new Map<vscode.TestItem, { test: Selected; messages: vscode.TestMessage[] }>();
    const passed = new Set<vscode.TestItem>();
    const find = (name: string | null, path: string | null): Selected | undefined => {
      const known = testOf(name, path, [...tests, ...mended]);
      return known?.name ? known : path ? { path, name: name || null } : known;
    };
    const runOnce = async (request: Record<string, unknown>) => {
      let reply = await worktree.ask<Report>("run_tests", { ...request, wait: 1 });
      while (reply.data.verdict === "running") {
        const cancel = results.token.isCancellationRequested;
        reply = await worktree.ask<Report>("job_status", { id: reply.data.job, wait: 1, cancel });
      }
      const { data: report, text } = reply;
      if (report.job) print((await worktree.call("job_output", { id: report.job, tail: 200 })).text);
      print(text);
      for (const { id, test: name, path, line, message } of report.runs.flatMap(({ failures }) => failures)) {
        const test = find(name, id?.path ?? path);
        const shown = new vscode.TestMessage(message || "failed");
        if (path) shown.location = new vscode.Location(worktree.uri(path), new vscode.Position((line || 1) - 1, 0));
        if (test) failed.set(itemOf(test), { test, messages: [...(failed.get(itemOf(test))?.messages ?? []), shown] });
      }
      for (const { name, path, outcome } of report.tests ?? []) {
        const test = find(name, path);
        if (test && outcome === "passed") passed.add(itemOf(test));
      }
      // A declared command may name no test.
      if (!report.tests && report.verdict === "passed") tests.forEach(({ item }) => passed.add(item));
      return reply;
    };
    let { data: report, text } = await runOnce({ scope: "affected" });
    if (mended.length > 0) {
      const again = await runOnce({ files: mended.map(({ path, name }) => (name ? `${path}::${name}` : path)) });
      if (report.isNeedless || again.data.verdict === "failed") ({ data: report, text } = again);
    }
    top.description = headline(text);
    failedLast.set(
      top,
      [...failed.values()].map(({ test }) => test),
    );
    for (const item of new Set([...passed, ...[...tests, ...mended].map(({ item }) => item)])) {
      if (failed.has(item) || item.children.size > 0) continue;
      if (passed.has(item)) results.passed(item);
      else results.skipped(item);
    }
    failed.forEach(({ messages }, item) => results.failed(item, messages));

    if (report.verdict === "passed") results.passed(top, report.seconds * 1000);
    else if (report.isNeedless) results.skipped(top);
    else if (report.verdict === "failed") results.failed(top, failed.size > 0 ? [] : new vscode.TestMessage(text));
    else results.errored(top, new vscode.TestMessage(text));
  } finally {
    results.end();
  }
}

/** The selected test that a result belongs to. Runners put suites before a name, and cases after it. */
function testOf(test: string | null, path: string | null, tests: Selected[]): Selected | undefined {
  const words = (text: string) =>
    ` ${text
      .split(/[^\p{L}\p{N}_]+/u)
      .join(" ")
      .trim()} `;
  const named = tests.filter(({ name }) => name && test && words(test).includes(words(name)));
  named.sort(
    (a, b) => Number(b.path === path) - Number(a.path === path) || (b.name?.length ?? 0) - (a.name?.length ?? 0),
  );
  return named[0] ?? tests.find((selected) => selected.name === null && selected.path === path);
}

function topOf(item: vscode.TestItem): vscode.TestItem {
  return item.parent ? topOf(item.parent) : item;
}
