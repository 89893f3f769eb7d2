#!/usr/bin/env node
// Times the MCP handshake from spawn, and a full index beside universal-ctags, with the daemon's peak memory (Linux).
// Usage: measure-start.mjs PILLION FOLDER
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const [pillion, folder] = process.argv.slice(2).map((path) => resolve(path));
const scratch = mkdtempSync(join(tmpdir(), "pillion-start-"));
const options = (state) => ({ cwd: folder, env: { ...process.env, PILLION_STATE_DIR: join(scratch, state) } });
const run = (state, ...args) => execFileSync(pillion, args, options(state));
const median = (values) => Number(values.sort((a, b) => a - b)[values.length >> 1].toFixed(1));

function timed(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

async function handshake() {
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "measure", version: "1" } };
  const start = performance.now();
  const bridge = spawn(pillion, ["mcp"], options("handshake"));
  bridge.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  await once(bridge.stdout, "data");
  const elapsed = performance.now() - start;
  bridge.stdin.end();
  await once(bridge, "exit");
  return elapsed;
}

const samples = { handshakeMs: [], ctagsMs: [], indexMs: [], peakMb: [], restartMs: [] };
try {
  for (let round = 0; round < 51; round++) samples.handshakeMs.push(await handshake());
  for (const state of ["one", "two", "three"]) {
    samples.ctagsMs.push(timed(() => execFileSync("ctags", ["-R", "-f", join(scratch, state + ".tags")], options(state))));
    samples.indexMs.push(timed(() => run(state, "index")));
    const { pid } = JSON.parse(run(state, "status", "--json"));
    samples.peakMb.push(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024);
    run(state, "stop");
    samples.restartMs.push(timed(() => run(state, "index")));
    run(state, "stop");
  }
  console.log(JSON.stringify(Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]))));
} finally {
  rmSync(scratch, { recursive: true });
}
