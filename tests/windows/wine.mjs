// Runs Pillion's Windows build under Wine, in projects on a drive of their own.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { folder, run } from "../support/scratch.mjs";

export const { PILLION_BINARY: binary, WINDOWS_NODE: node, WINDOWS_HOLD: hold, WINEPREFIX: prefix, PYRIGHT: pyright } = process.env;

/** Wine has the whole file system as `Z:`. */
export const onZ = (path) => `Z:${path.replaceAll("/", "\\")}`;

const programs = folder({ "pyright-langserver.cmd": `@"${onZ(node)}" "${onZ(pyright)}" %*\r\n` });
const drive = join(prefix, "dosdevices/p:");
rmSync(drive, { force: true });
symlinkSync(dirname(programs), drive);
const env = { PATH: process.env.PATH, LANG: "C.UTF-8", WINEPREFIX: prefix, WINEDEBUG: "-all", WINEPATH: `${onZ(programs)};${onZ(dirname(node))}`, PILLION_STATE_DIR: "P:\\state" };

export function project(t, files, more = { PILLION_SERVERS: "0" }) {
  const root = folder(files);
  const options = { cwd: root, env: { ...env, ...more }, timeout: 120_000 };
  const start = (...args) => {
    const child = spawn("wine", args, { ...options, stdio: ["pipe", "pipe", "ignore"] });
    t.after(() => child.stdin.end());
    return child;
  };
  const wine = (args, stdio) => run("wine", args, { ...options, ...stdio });
  const pillion = (...args) => wine([binary, ...args]);
  const call = (tool, request, status) => {
    const ran = pillion("call", tool, JSON.stringify(request));
    assert.equal(ran.status, status, ran.output);
    return ran.output;
  };
  t.after(() => pillion("stop"));
  // A daemon that a piped command starts would keep Wine's end of that pipe open.
  wine([binary, "call", "checkpoint", "{}"], { stdio: "ignore" });
  return {
    root,
    onDrive: `P:\\${basename(root)}`,
    start,
    wine,
    pillion,
    ok: (tool, request) => call(tool, request, 0),
    err: (tool, request, status = 1) => call(tool, request, status),
    read: (path) => readFileSync(join(root, path), "utf8"),
    list: () => readdirSync(root, { recursive: true }).sort(),
  };
}
