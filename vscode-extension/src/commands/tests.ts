// Runs the tests that uncommitted changes can reach, and shows the results in the Testing view.
import * as vscode from "vscode";
import type { Worktree } from "../worktree";
import type { Worktrees } from "../worktrees";
import { command } from "./register";

interface Selected {
  path: string;
  /** Null for the whole file. */
  name: string | null;
}

interface Failure {
  test: string | null;
  path: string | null;
  line: number | null;
  message: string;
}

interface Report {
  verdict: "passed" | "failed" | "unavailable" | "running" | "timed out";
  job: string | null;
  seconds: number;
  counts: { passed: number; skipped: number } | null;
  runs: { failures: Failure[]; failureCount: number; state: string }[];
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

async function run(
  controller: vscode.TestController,
  profile: vscode.TestRunProfile,
  worktree: Worktree,
): Promise<void> {
  // As VS Code does before any other test run.
  if (vscode.workspace.getConfiguration("testing").get("saveBeforeTest") === true) await worktree.buffers?.saveAll();
  const selection = await worktree.call<{ tests?: Selected[] }>("get_affected_tests", { scope: "shallow" });
  const top = controller.createTestItem(worktree.root, `Affected tests in ${worktree.name}`);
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

  const results = controller.createTestRun(new vscode.TestRunRequest([top], undefined, profile), "Affected tests");
  const print = (text: string) => results.appendOutput(`${text}\n\n`.replace(/\r?\n/g, "\r\n"));
  try {
    print(selection.text);
    [top, ...tests.map(({ item }) => item)].forEach((item) => results.started(item));
    let reply = await worktree.ask<Report>("run_tests", { wait: 1 });
    while (reply.data.verdict === "running") {
      reply = await worktree.ask<Report>("job_status", {
        id: reply.data.job,
        wait: 1,
        cancel: results.token.isCancellationRequested,
      });
    }
    const { data: report, text } = reply;
    if (report.job) print((await worktree.call("job_output", { id: report.job, tail: 200 })).text);
    print(text);
    top.description = text.split(/ · |\n/)[0];

    const failures = report.runs.flatMap(({ failures }) => failures);
    const failed = new Map<vscode.TestItem, vscode.TestMessage[]>();
    for (const failure of failures) {
      const { test, path, line, message } = failure;
      const item = testOf(failure, tests)?.item ?? (path ? itemOf({ path, name: test }) : top);
      const shown = new vscode.TestMessage(message || "failed");
      if (path)
        shown.location = new vscode.Location(worktree.uri(path), new vscode.Position(Math.max((line ?? 1) - 1, 0), 0));
      failed.set(item, [...(failed.get(item) ?? []), shown]);
    }
    failed.forEach((messages, item) => results.failed(item, messages));

    // Runners name only their failures, so the others count as passed only when the counts leave no doubt.
    const others = tests.map(({ item }) => item).filter((item) => !failed.has(item) && item.children.size === 0);
    const isAllListed = report.runs.every(
      (run) => run.failures.length === run.failureCount && /^(passed|failed)$/.test(run.state),
    );
    const isAllPlaced = failures.every((failure) => failure.test && testOf(failure, tests));
    const isAllRun = report.counts
      ? report.counts.skipped === 0 && report.counts.passed >= others.length
      : report.verdict === "passed";
    others.forEach((item) => (isAllListed && isAllPlaced && isAllRun ? results.passed(item) : results.skipped(item)));

    if (report.verdict === "passed") results.passed(top, report.seconds * 1000);
    else if (report.isNeedless) results.skipped(top);
    else if (report.verdict === "failed") results.failed(top, failures.length > 0 ? [] : new vscode.TestMessage(text));
    else results.errored(top, new vscode.TestMessage(text));
  } finally {
    results.end();
  }
}

/** The selected test that a failure belongs to. Runners put suites before a name, and cases after it. */
function testOf<Test extends Selected>({ test, path }: Failure, tests: Test[]): Test | undefined {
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
