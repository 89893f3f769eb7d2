// Loads the addon that npm/native builds, on first use, and gives its types.

import { locate } from "./platform";

export interface Cancellation {
  cancel(): void;
}

export interface EventSource {
  read(after: number): Promise<string | null>;
  close(): void;
}

export interface Session {
  readonly root: string;
  call(tool: string, args: string, cancellation: Cancellation, onProgress: (json: string) => void): Promise<string | null>;
  eventSource(): EventSource;
  close(): void;
}

interface Addon {
  Session: new (program: string, root: string | undefined, name: string, variables: Record<string, string>) => Session;
  Cancellation: new () => Cancellation;
  outline(path: string, source: string): string;
}

let loaded: Addon | undefined;

export function addon(): Addon {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- an addon cannot be imported
  return (loaded ??= require(locate().addon) as Addon);
}

/** The addon's own message for a wrong type names neither the argument nor the function. */
export function expectText(value: unknown, what: string): void {
  if (typeof value !== "string") {
    throw new TypeError(`${what} must be a string, not ${Buffer.isBuffer(value) ? "a Buffer" : typeof value}.`);
  }
}
