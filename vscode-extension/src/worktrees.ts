// Keeps one connection for each worktree that the window's folders lie in.
import * as vscode from "vscode";
import type { Binary } from "./binary";
import { plain, reasonOf } from "./words";
import { Worktree } from "./worktree";

export type State = "untrusted" | "empty" | "failed" | "running";

export class Worktrees implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  /** A worktree came or went, or its overview or timeline changed. */
  readonly onDidChange = this.changed.event;
  /** Undefined until the folders have been looked at. */
  state: State | undefined;

  private readonly byRoot = new Map<string, Worktree>();
  private readonly subscriptions: vscode.Disposable[];
  private turn: Promise<void> = Promise.resolve();
  private hasFailed = false;
  private isDisposed = false;

  constructor(
    readonly binary: Binary,
    readonly log: vscode.LogOutputChannel,
  ) {
    this.subscriptions = [
      this.changed,
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.refresh()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.refresh()),
      vscode.workspace.onDidChangeConfiguration(
        (event) => event.affectsConfiguration("pillion.path") && this.restart(),
      ),
    ];
  }

  get all(): Worktree[] {
    return [...this.byRoot.values()];
  }

  withRoot(root: string): Worktree | undefined {
    return this.byRoot.get(root);
  }

  /** The innermost worktree that holds a file. */
  of(file: vscode.Uri): Worktree | undefined {
    return this.all.filter((worktree) => worktree.holds(file)).sort((a, b) => b.root.length - a.root.length)[0];
  }

  /** The worktree that a command is for. Undefined when the person cancels. */
  async choose(): Promise<Worktree | undefined> {
    await this.ready();
    if (this.all.length === 1) return this.all[0];
    const active = vscode.window.activeTextEditor?.document.uri;
    const items = this.all.map((worktree) => ({ label: worktree.name, description: worktree.root, worktree }));
    items.sort((a, b) => Number(!!active && b.worktree.holds(active)) - Number(!!active && a.worktree.holds(active)));
    return (await vscode.window.showQuickPick(items, { placeHolder: "Which worktree?" }))?.worktree;
  }

  /** Fails, with the next step, unless some worktree is connected. */
  async ready(): Promise<void> {
    await (this.state ? this.turn : this.refresh());
    if (this.state === "untrusted") throw new Error("Trust this workspace first.");
    if (this.state === "empty") throw new Error("Open a project's folder on a disk first.");
    if (this.state === "failed") throw new Error("It is not running. Run “Pillion: Restart”.");
  }

  refresh(): Promise<void> {
    return (this.turn = this.turn.then(() => this.connect()));
  }

  restart(): Promise<void> {
    this.turn = this.turn.then(() => {
      this.all.forEach((worktree) => this.drop(worktree));
      this.hasFailed = false;
    });
    return this.refresh();
  }

  dispose(): void {
    this.isDisposed = true;
    [...this.all, ...this.subscriptions].forEach((each) => void each.dispose());
  }

  private async connect(): Promise<void> {
    const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
    const wanted = new Map<string, vscode.Uri[]>();
    for (const { uri } of folders.filter(({ uri }) => uri.scheme === "file")) {
      const root = await this.rootOf(uri);
      if (root) wanted.set(root, [...(wanted.get(root) ?? []), uri]);
    }
    if (this.isDisposed) return;
    const isCurrent = (worktree: Worktree) => wanted.get(worktree.root)?.join() === worktree.folders.join();
    this.all.filter((worktree) => !isCurrent(worktree)).forEach((worktree) => this.drop(worktree));
    for (const [root, own] of wanted) {
      if (this.byRoot.has(root)) continue;
      const worktree: Worktree = new Worktree(root, own, this.binary.path, this.log, {
        changed: () => this.changed.fire(),
        failed: (why) => {
          this.drop(worktree);
          this.fail(`Pillion stopped: ${why}. Editing goes on, but agents do not see this window until it restarts.`);
          this.announce();
        },
      });
      this.byRoot.set(root, worktree);
    }
    this.announce();
  }

  /** Asking starts no daemon, and shows whether the binary works. */
  private async rootOf(folder: vscode.Uri): Promise<string | undefined> {
    const known = this.all.find((worktree) => worktree.folders.some((own) => own.fsPath === folder.fsPath));
    if (known) return known.root;
    if (!(await vscode.workspace.fs.stat(folder).then(Boolean, () => false))) return undefined;
    try {
      const { stdout, stderr } = await this.binary.run(["status", "--json"], folder.fsPath);
      if (!stdout.startsWith("{"))
        throw new Error(stderr.trim().split("\n").pop() || "it did not answer as Pillion does");
      const { root, error } = JSON.parse(stdout) as { root?: string; error?: { kind: string; message: string } };
      // The home folder, for one, is too wide to be a workspace, which is no fault.
      if (error?.kind === "usage") this.log.info(`${folder.fsPath} is not shared: ${error.message}`);
      else if (error) this.fail(`Pillion cannot serve ${folder.fsPath}: ${error.message}`);
      return root;
    } catch (error) {
      const { code, signal } = error as { code?: string; signal?: string };
      const why = code === "ENOENT" ? "is missing" : `does not run (${signal ?? code ?? reasonOf(error)})`;
      this.fail(`Pillion's binary ${this.binary.path} ${why}. ${this.binary.remedy}`);
      return undefined;
    }
  }

  private drop(worktree: Worktree): void {
    worktree.dispose();
    this.byRoot.delete(worktree.root);
  }

  /** Only the first failure is shown, since every folder has the same one. */
  private fail(message: string): void {
    this.log.error(message);
    if (this.hasFailed) return;
    this.hasFailed = true;
    void vscode.window.showErrorMessage(plain(message), "Restart", "Show Log").then(async (choice) => {
      if (choice === "Restart") await this.restart();
      if (choice === "Show Log") this.log.show(true);
    });
  }

  private announce(): void {
    const idle = this.hasFailed ? "failed" : vscode.workspace.isTrusted ? "empty" : "untrusted";
    this.state = this.byRoot.size > 0 ? "running" : idle;
    void vscode.commands.executeCommand("setContext", "pillion.state", this.state);
    this.changed.fire();
  }
}
