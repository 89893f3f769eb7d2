// The connection to one worktree's daemon, through `pillion lsp`, which restores it when the daemon restarts.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import * as path from "node:path";
import * as vscode from "vscode";
import {
  createMessageConnection,
  type MessageConnection,
  StreamMessageReader,
  StreamMessageWriter,
} from "vscode-jsonrpc/node";
import { Buffers } from "./buffers";
import { reportFocus, showDocument } from "./focus";
import { isWithin, withoutLinks } from "./paths";
import { EDITOR, type Entry, type Overview, type Pending, type Reply } from "./protocol";
import { offer } from "./providers/languages";
import { serveProviders } from "./providers/server";
import { plain, reasonOf } from "./words";

export interface Listener {
  changed(): void;
  failed(why: string): void;
}

export class Worktree implements vscode.Disposable {
  /** Undefined while no daemon runs. */
  overview: Overview | undefined;
  timeline: Entry[] = [];
  /** By path. */
  readonly review = new Map<string, Pending>();
  buffers: Buffers | undefined;

  private readonly process: ChildProcessWithoutNullStreams;
  private readonly connection: MessageConnection;
  private readonly greeted: Promise<void>;
  private readonly subscriptions: vscode.Disposable[] = [];
  /** Each folder's path without links, which is how the daemon knows it. */
  private readonly places: { folder: vscode.Uri; real: vscode.Uri }[];
  private isDisposed = false;

  constructor(
    readonly root: string,
    readonly folders: vscode.Uri[],
    program: string,
    log: vscode.LogOutputChannel,
    listener: Listener,
  ) {
    const fail = (why: string) => this.isDisposed || listener.failed(why.replace(/\.$/, ""));
    this.places = folders.map((folder) => ({ folder, real: withoutLinks(folder) }));
    this.process = spawn(program, ["lsp", "--root", root], { windowsHide: true });
    this.process.on("error", (error) => fail(error.message));
    this.process.on("close", (code, signal) => fail(`its process ended with ${signal ?? `status ${code}`}`));
    this.process.stderr.on("data", (text: Buffer) => log.warn(text.toString().trimEnd()));

    const [reader, writer] = [
      new StreamMessageReader(this.process.stdout),
      new StreamMessageWriter(this.process.stdin),
    ];
    const connection = (this.connection = createMessageConnection(reader, writer));
    connection.onNotification("pillion/overview", (overview?: Overview) => {
      this.overview = overview;
      if (!overview) this.review.clear();
      listener.changed();
    });
    connection.onNotification("pillion/timeline", ({ entries }: { entries: Entry[] }) => {
      this.timeline = entries;
      listener.changed();
    });
    connection.onNotification("pillion/review", (file: Pending) => {
      if (file.hunks.length > 0) this.review.set(file.path, file);
      else this.review.delete(file.path);
      listener.changed();
    });
    connection.onRequest("window/showDocument", showDocument);
    connection.onNotification("window/showMessage", ({ message }: { message: string }) => {
      log.warn(message);
      void vscode.window.showWarningMessage(plain(message));
    });
    this.subscriptions.push(...serveProviders(connection, folders));
    connection.listen();
    this.greeted = this.greet();
    this.greeted.catch((error: unknown) => fail(reasonOf(error)));
  }

  get name(): string {
    return path.basename(this.root);
  }

  get pid(): number | undefined {
    return this.process.pid;
  }

  /** A file counts under one path only, since two documents for it would overwrite each other in the daemon. */
  holds(file: vscode.Uri): boolean {
    if (this.folders.some((folder) => isWithin(file, folder))) return true;
    return isWithin(file, vscode.Uri.file(this.root)) && !this.places.some(({ real }) => isWithin(file, real));
  }

  uri(relative: string): vscode.Uri {
    const file = vscode.Uri.file(path.resolve(this.root, relative));
    const place = this.places.find(({ real }) => isWithin(file, real));
    return place
      ? vscode.Uri.file(path.join(place.folder.fsPath, path.relative(place.real.fsPath, file.fsPath)))
      : file;
  }

  /** The reverse of `uri`. */
  pathOf(file: vscode.Uri): string {
    const place = this.places.find(({ folder }) => isWithin(file, folder));
    const real = place ? path.join(place.real.fsPath, path.relative(place.folder.fsPath, file.fsPath)) : file.fsPath;
    return path.relative(this.root, real).replaceAll(path.sep, "/");
  }

  async request<Result>(method: string, params: object): Promise<Result> {
    await this.greeted;
    return this.connection.sendRequest(method, params);
  }

  /** Calls a tool. Its refusal is a reply too, with `data.error`. */
  call<Data>(tool: string, args: object): Promise<Reply<Data>> {
    return this.request("workspace/executeCommand", { command: "pillion.call", arguments: [tool, args] });
  }

  /** Like `call`, but a refusal is thrown. */
  async ask<Data>(tool: string, args: object): Promise<Reply<Data>> {
    const reply = await this.call<Data>(tool, args);
    if (reply.data.error) throw new Error(reply.data.error.message);
    return reply;
  }

  dispose(): void {
    this.isDisposed = true;
    this.subscriptions.forEach((subscription) => void subscription.dispose());
    this.connection.dispose();
    // It leaves at the end of its input.
    this.process.stdin.end();
  }

  private async greet(): Promise<void> {
    await this.connection.sendRequest("initialize", {
      // Language clients give this number too, which makes a shared server's connection the same editor.
      processId: process.pid,
      clientInfo: { name: EDITOR, version: vscode.version },
      workspaceFolders: this.folders.map((folder) => ({ uri: folder.toString(), name: path.basename(folder.fsPath) })),
      capabilities: {
        workspace: { applyEdit: true, workspaceEdit: { documentChanges: true } },
        window: { showDocument: { support: true } },
      },
    });
    if (this.isDisposed) return;
    this.notify("initialized", {});
    this.sendSettings();
    this.buffers = new Buffers(
      this.connection,
      (method, params) => this.notify(method, params),
      (file) => this.holds(file),
    );
    this.subscriptions.push(
      this.buffers,
      // A message would start a daemon that was stopped.
      ...reportFocus(this, (focus) => this.overview && this.notify("pillion/focus", focus)),
      vscode.extensions.onDidChange(() => this.sendSettings()),
      vscode.workspace.onDidChangeConfiguration(() => this.sendSettings()),
    );
  }

  private sendSettings(): void {
    const saveBeforeRun = vscode.workspace.getConfiguration("pillion").get("saveBeforeRun") === true;
    const pillion = { providers: offer(this.folders), overview: true, saveBeforeRun };
    this.notify("workspace/didChangeConfiguration", { settings: { pillion } });
  }

  private notify(method: string, params: object): void {
    const send = async () => this.connection.sendNotification(method, params);
    // The end of the process is reported once, by its own event.
    send().catch(() => undefined);
  }
}
