// Records coverage, and shows it: a lens with each function's tests, and a hint on a changed function that has none.
import * as vscode from "vscode";
import { command, inform } from "../commands/register";
import { toRange } from "../providers/convert";
import { count, headline } from "../words";
import type { Worktree } from "../worktree";
import type { Worktrees } from "../worktrees";

const AFTER_CHANGE_MS = 500;

type Range = Record<"start" | "end", { line: number; character: number }>;

interface Run {
  job: string | null;
  verdict: string;
  recorded?: number;
}

interface Recording {
  run?: Run | null;
  /** What must be downloaded first. */
  needs?: string | null;
  error?: { message: string };
}

export function registerCoverage(worktrees: Worktrees): vscode.Disposable[] {
  const hints = vscode.languages.createDiagnosticCollection("pillion");
  const changed = new vscode.EventEmitter<void>();
  let timer: NodeJS.Timeout | undefined;

  async function ask<Result>(method: string, { uri }: vscode.TextDocument): Promise<Result | undefined> {
    const worktree = worktrees.of(uri);
    // Asking would start a daemon that was stopped.
    if (!worktree?.overview || !vscode.workspace.getConfiguration("pillion").get("showCoverage")) return undefined;
    return worktree.request(method, { textDocument: { uri: uri.toString() } });
  }

  async function provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[] | undefined> {
    const lenses = await ask<{ range: Range; command: vscode.Command }[]>("textDocument/codeLens", document);
    return lenses?.map((lens) => new vscode.CodeLens(toRange(lens.range), lens.command));
  }

  async function hint({ document }: vscode.TextEditor): Promise<void> {
    const report = await ask<{ items: { range: Range; message: string }[] }>("textDocument/diagnostic", document);
    const shown = report?.items.map(
      ({ range, message }) => new vscode.Diagnostic(toRange(range), message, vscode.DiagnosticSeverity.Hint),
    );
    if (shown?.length || hints.has(document.uri)) hints.set(document.uri, shown?.length ? shown : undefined);
  }

  function schedule(): void {
    clearTimeout(timer);
    timer = setTimeout(() => {
      changed.fire();
      vscode.window.visibleTextEditors.forEach((editor) => void hint(editor).catch(() => undefined));
    }, AFTER_CHANGE_MS);
  }

  async function showTests(uri: string, name: string): Promise<void> {
    const worktree = worktrees.of(vscode.Uri.parse(uri));
    if (!worktree) return;
    const params = { command: "pillion.showTests", arguments: [uri, name] };
    const tests = await worktree.request<string[]>("workspace/executeCommand", params);
    if (tests.length === 0) return inform(`No recorded test executes ${name}.`);
    const items = tests.map((test) => {
      const [path = test, ...title] = test.split("::");
      return { label: title.join("::") || path, description: path };
    });
    const picked = await vscode.window.showQuickPick(items, { title: `Tests that execute ${name}` });
    if (!picked) return;
    const document = await vscode.workspace.openTextDocument(worktree.uri(picked.description));
    const start = document.positionAt(document.getText().indexOf(picked.label));
    await vscode.window.showTextDocument(document, { selection: new vscode.Range(start, start) });
  }

  async function recordCoverage(): Promise<void> {
    const worktree = await worktrees.choose();
    if (worktree) await record(worktree, false).finally(schedule);
  }

  return [
    hints,
    changed,
    new vscode.Disposable(() => clearTimeout(timer)),
    command("record", recordCoverage),
    command("showTests", showTests),
    vscode.languages.registerCodeLensProvider(
      { scheme: "file" },
      { provideCodeLenses, onDidChangeCodeLenses: changed.event },
    ),
    worktrees.onDidChange(schedule),
    vscode.window.onDidChangeVisibleTextEditors(schedule),
    vscode.window.onDidChangeWindowState(schedule),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === "file" && schedule()),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("pillion") && schedule()),
  ];
}

async function record(worktree: Worktree, install: boolean): Promise<void> {
  const { data, text } = await worktree.call<Recording>("record", { install, wait: 0 });
  if (data.needs) {
    const question = `Download ${data.needs} into Pillion's state folder?`;
    if (await vscode.window.showInformationMessage(question, { modal: true }, "Download")) await record(worktree, true);
    return;
  }
  if (data.error) throw new Error(data.error.message);
  if (!data.run) return inform(headline(text));
  let reply = { data: data.run, text };
  const options = { location: vscode.ProgressLocation.Notification, title: "Recording coverage", cancellable: true };
  await vscode.window.withProgress(options, async (progress, token) => {
    do {
      const cancel = token.isCancellationRequested;
      reply = await worktree.ask<Run>("job_status", { id: reply.data.job, wait: 1, cancel });
      progress.report({ message: headline(reply.text) });
    } while (reply.data.verdict === "running");
  });
  inform(`Recorded ${count(reply.data.recorded ?? 0, "test")}; ${headline(reply.text)}`);
}
