// Waiting for VS Code, and the errors that say that it has no answer.
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { type CancellationToken, ResponseError } from "vscode-jsonrpc/node";
import { NOT_READY, UNSERVED } from "../protocol";

/** A window that is only busy must not cause a second server to start. */
const WINDOW_MS = 60_000;

/** When the question that the window has not answered was asked. */
let unansweredSince: number | undefined;

/** A remote's extension host outlives the connection to its window by hours, and no provider answers meanwhile. */
export async function confirmWindow(token: CancellationToken): Promise<void> {
  if (unansweredSince === undefined) {
    const answered = () => (unansweredSince = undefined);
    unansweredSince = Date.now();
    vscode.commands.executeCommand("setContext", "pillion.isServing", true).then(answered, answered);
  }
  const asked = unansweredSince;
  if (!(await until(asked + WINDOW_MS, token, () => unansweredSince !== asked))) throw unserved("has lost its window");
}

export function notReady(why: string): Error {
  return new ResponseError(NOT_READY, why);
}

export function unserved(why: string): Error {
  return new ResponseError(UNSERVED, why);
}

export async function pause(milliseconds: number, token: CancellationToken): Promise<void> {
  await sleep(milliseconds);
  if (token.isCancellationRequested) throw notReady("did not answer in time");
}

/** Probes at least once. False when the deadline came first. */
export async function until(
  deadline: number,
  token: CancellationToken,
  probe: () => boolean | Promise<boolean>,
): Promise<boolean> {
  for (let interval = 5; !(await probe()); interval = Math.min(interval * 1.5, 250)) {
    if (Date.now() >= deadline) return false;
    await pause(interval, token);
  }
  return true;
}
