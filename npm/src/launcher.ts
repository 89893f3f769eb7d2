#!/usr/bin/env node
// The `pillion` command: runs this machine's binary, passes signals on to it, and ends as it ends.

import { spawn } from "node:child_process";
import { constants } from "node:os";
import { locate } from "./platform";

const RELAYED: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

function launch(program: string): void {
  // Listening comes first, or a signal during the start would end this process and leave the binary running.
  for (const signal of RELAYED) {
    // On Windows the console tells the binary itself, and `kill` would end it by force.
    process.on(signal, () => process.platform === "win32" || child.kill(signal));
  }
  const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
  child.on("error", (error) => fail(`${program} cannot be run (${error.message}). Install Pillion again.`));
  child.on("exit", (code, signal) => {
    if (signal === null) process.exit(code ?? 1);
    // Node ignores some signals, such as SIGPIPE. For those, the shell's number says the same.
    process.exitCode = 128 + constants.signals[signal];
    process.removeAllListeners(signal);
    if (signal !== "SIGUSR1") process.kill(process.pid, signal);
  });
}

function fail(message: string): void {
  console.error(`error: ${message}`);
  process.exitCode = 1;
}

try {
  launch(locate().program);
} catch (error) {
  fail(error instanceof Error ? error.message : String(error));
}
