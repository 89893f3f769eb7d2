// Calls the real binary, whose one daemon stays warm for the whole sweep.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { run, stdoutOf } from "./process.mjs";

const WARM_UP_MS = 300_000;

export class Pillion {
  constructor(binary, root, scratch) {
    // Pillion gets its default settings and may run the copy's own servers. The toolchains keep the user's settings.
    const [usual, own] = [process.env.XDG_CONFIG_HOME ?? join(homedir(), ".config"), join(scratch, "config")];
    mkdirSync(join(own, "pillion"), { recursive: true });
    writeFileSync(join(own, "pillion", "config.toml"), `trusted = [${JSON.stringify(root)}]\n`);
    const others = existsSync(usual) ? readdirSync(usual).filter((name) => name !== "pillion") : [];
    others.forEach((name) => symlinkSync(join(usual, name), join(own, name)));

    this.binary = binary;
    const env = { ...process.env, XDG_CONFIG_HOME: own, PILLION_ROOT: root, PILLION_STATE_DIR: join(scratch, "state") };
    this.options = { cwd: root, env };
  }

  /** `{ text, data, isError, milliseconds }` */
  async call(tool, request) {
    const began = performance.now();
    const { stdout, output } = await run(this.binary, ["call", tool, "-", "--json"], { ...this.options, input: JSON.stringify(request) });
    if (!stdout.startsWith("{")) throw new Error(`${tool} ${JSON.stringify(request)} gave no reply:\n${output}`);
    return { ...JSON.parse(stdout), milliseconds: Math.round(performance.now() - began) };
  }

  async data(tool, request) {
    const { data, text, isError } = await this.call(tool, request);
    if (isError) throw new Error(`${tool} ${JSON.stringify(request)} failed: ${text}`);
    return data;
  }

  async index() {
    await stdoutOf(this.binary, ["index"], this.options);
  }

  /** Waits for a server to check one of the files. With none, every verdict would be a gap and prove nothing. */
  async warmUp(declarations) {
    for (let turn = 0, deadline = Date.now() + WARM_UP_MS, quick = 0; ; turn++) {
      const { text, milliseconds } = await this.call("diagnostics", { path: declarations[turn % declarations.length].path });
      if (/^checked: /m.test(text)) return;
      // A call waits for a server that is on its way, so quick answers mean that none is.
      quick = milliseconds < 1000 ? quick + 1 : 0;
      if (quick > declarations.length || Date.now() > deadline) throw new Error(`no language server checks the project:\n${text}`);
    }
  }

  stop() {
    spawnSync(this.binary, ["stop"], this.options);
  }
}
