// A program's connection to one worktree's daemon.
/// <reference lib="esnext.disposable" preserve="true" />

import { fileURLToPath } from "node:url";
import { type EventOptions, type WorkspaceEvent, follow } from "./events";
import { type Cancellation, type Session, addon, expectText } from "./native";
import { locate } from "./platform";
import type { ToolArguments } from "./tools";

export type ToolName = keyof ToolArguments;

export interface Reply {
  /** What an agent would read over MCP. */
  text: string;
  /** The same as JSON, as `pillion call TOOL --json` gives it. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- the definitions describe arguments, not replies
  data: Record<string, any>;
  /** A tool error, wrong arguments or a failed verdict. */
  isError: boolean;
}

export interface Progress {
  message: string;
  done: number | null;
  total: number | null;
}

export interface ConnectOptions {
  /** How this client appears in `pillion status`, events and history. `node` by default. */
  name?: string | undefined;
  /** The variables for its commands, servers and `PILLION_*` settings. `process.env` by default. */
  env?: Record<string, string | undefined> | undefined;
}

export interface CallOptions {
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

/** The arguments may be left out only where none is required. */
type CallParameters<Name extends ToolName> =
  Record<never, never> extends ToolArguments[Name]
    ? [args?: ToolArguments[Name], options?: CallOptions]
    : [args: ToolArguments[Name], options?: CallOptions];

export interface Workspace extends AsyncDisposable {
  /** The worktree's canonical path. */
  readonly root: string;
  /** Calls a tool. A failure is a reply with `isError`; only cancelling and closing reject. */
  call<Name extends ToolName>(tool: Name, ...rest: CallParameters<Name>): Promise<Reply>;
  /** Every event in order, waiting for new ones until the loop is left, the signal aborts or the connection closes. */
  events(options?: EventOptions): AsyncGenerator<WorkspaceEvent, void>;
  /** Cancels pending calls and disconnects. The daemon stays for its other clients. */
  close(): Promise<void>;
}

/**
 * Connects to the daemon of `root`, and starts it if none runs.
 * Without `root`, that is `PILLION_ROOT`, else the worktree around the current directory.
 */
export async function connect(root?: string | URL, options: ConnectOptions = {}): Promise<Workspace> {
  const path = root instanceof URL ? fileURLToPath(root) : root;
  if (path !== undefined) expectText(path, "connect's root");
  const set = Object.entries(options.env ?? process.env).filter(([, value]) => value !== undefined);
  const variables = Object.fromEntries(set.map(([name, value]) => [name, String(value)]));
  const connection = new Connection(new (addon().Session)(locate().program, path, options.name ?? "node", variables));
  await connection.open();
  return connection;
}

class Connection implements Workspace {
  readonly root: string;
  readonly #session: Session;
  readonly #closing = new AbortController();
  readonly #pending = new Set<Cancellation>();
  #firstCursor = 0;

  constructor(session: Session) {
    this.#session = session;
    this.root = session.root;
  }

  async open(): Promise<void> {
    const { text, data, isError } = await this.call("events", { limit: 1 });
    if (isError) {
      await this.close();
      throw new Error(text.replace(/^error: /, ""));
    }
    this.#firstCursor = data.cursor;
  }

  async call(tool: string, args: unknown = {}, { signal, onProgress }: CallOptions = {}): Promise<Reply> {
    expectText(tool, "call's tool");
    signal?.throwIfAborted();
    this.#closing.signal.throwIfAborted();
    const cancellation = new (addon().Cancellation)();
    const cancel = (): void => cancellation.cancel();
    let thrown: { error: unknown } | undefined;
    const report = (json: string): void => {
      try {
        if (this.#pending.has(cancellation)) onProgress?.(JSON.parse(json) as Progress);
      } catch (error) {
        // Thrown into the addon, it would end the process.
        thrown ??= { error };
        cancel();
      }
    };
    this.#pending.add(cancellation);
    signal?.addEventListener("abort", cancel);
    try {
      const reply = await this.#session.call(tool, JSON.stringify(args), cancellation, report);
      if (thrown) throw thrown.error;
      if (reply === null) throw signal?.aborted ? signal.reason : this.#closing.signal.reason;
      return JSON.parse(reply) as Reply;
    } finally {
      this.#pending.delete(cancellation);
      signal?.removeEventListener("abort", cancel);
    }
  }

  events({ after = this.#firstCursor, signal }: EventOptions = {}): AsyncGenerator<WorkspaceEvent, void> {
    if (!Number.isSafeInteger(after) || after < 0) {
      throw new TypeError(`\`after\` must be an event's cursor, not ${JSON.stringify(after)}.`);
    }
    return follow(() => this.#session.eventSource(), after, [this.#closing.signal, ...(signal ? [signal] : [])]);
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error("this connection is closed. `connect` opens another."));
    this.#pending.forEach((cancellation) => cancellation.cancel());
    this.#session.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
