// Follows a workspace's stream of events.

import { setTimeout } from "node:timers/promises";
import type { EventSource } from "./native";

export interface WorkspaceEvent {
  /** For `after`. It stays valid across restarts. */
  cursor: number;
  /** Milliseconds since 1970. */
  time: number;
  /** `gap` stands for events that are no longer kept. Later releases may add kinds. */
  kind: "revision" | "checkpoint" | "job" | "server" | "client" | "gap" | (string & Record<never, never>);
  revision: number;
  text: string;
}

export interface EventOptions {
  /** Start after this cursor. By default, after the last event before `connect`. */
  after?: number | undefined;
  /** Ends the iteration. */
  signal?: AbortSignal | undefined;
}

interface Page {
  items: WorkspaceEvent[];
  cursor: number;
  remaining: number;
  dropped: number;
}

const PAUSE_MS = 200;

/** @internal */
export async function* follow(open: () => EventSource, after: number, ends: AbortSignal[]): AsyncGenerator<WorkspaceEvent, void> {
  const hasEnded = (): boolean => ends.some((signal) => signal.aborted);
  const source = open();
  try {
    while (!hasEnded()) {
      const page = JSON.parse((await source.read(after)) ?? "null") as Page | null;
      for (const event of page ? withGap(page) : []) {
        if (hasEnded()) return;
        yield event;
      }
      after = page?.cursor ?? after;
      if (!page?.remaining && !hasEnded()) await setTimeout(PAUSE_MS);
    }
  } finally {
    source.close();
  }
}

function withGap({ items, dropped }: Page): WorkspaceEvent[] {
  const [first] = items;
  if (!first || !dropped) return items;
  return [{ ...first, cursor: first.cursor - 1, kind: "gap", text: `${dropped} events are no longer kept` }, ...items];
}
