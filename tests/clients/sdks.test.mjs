// The official SDKs and the Inspector, on each transport and on the oldest and newest protocol revisions.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { SHOP, SLOW_COMMAND, env, eventually, folder, isAlive, project, run, serveHttp } from "../support/scratch.mjs";

const [OLDEST, NEWEST] = ["2024-11-05", "2026-07-28"];
const CORE_TOOLS = 12;
const binary = process.env.PILLION_BINARY;

for (const transport of ["stdio", "http"]) {
  const start = async (t) => {
    const root = project(t, [binary], { ...SHOP, ...SLOW_COMMAND });
    return { root, ...(transport === "http" && (await serveHttp(t, [binary], root))) };
  };

  for (const revision of [OLDEST, NEWEST]) {
    test(`TypeScript SDK, ${transport}, ${revision}`, async (t) => {
      const { root, url, authorization } = await start(t);
      const options = revision === NEWEST ? { versionNegotiation: { mode: { pin: NEWEST } } } : { supportedProtocolVersions: [OLDEST] };
      const client = new Client({ name: "typescript", version: "1" }, options);
      await client.connect(
        url
          ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { authorization } } })
          : new StdioClientTransport({ command: binary, args: ["mcp"], cwd: root, env, stderr: "ignore" }),
      );
      t.after(() => client.close());
      assert.deepEqual([client.getNegotiatedProtocolVersion(), client.getServerVersion().name], [revision, "pillion"]);
      assert.match(client.getInstructions(), /^Pillion shares/);
      assert.equal((await client.listTools()).tools.length, CORE_TOOLS);

      const call = (name, args, extra) => client.callTool({ name, arguments: args }, { timeout: 180_000, ...extra });
      assert.match((await call("find", { query: "Total" })).content[0].text, /len\(prices\)/);
      assert.equal((await call("find", { qurey: "Total" })).isError, true);
      const [checkpointId] = /\bc\d+/.exec((await call("checkpoint", {})).content[0].text);
      await call("replace_text", { path: "cart.go", oldText: "len(", newText: "cap(" });
      assert.match(readFileSync(join(root, "cart.go"), "utf8"), /cap\(/);
      await call("revert", { checkpointId });
      assert.equal(readFileSync(join(root, "cart.go"), "utf8"), SHOP["cart.go"]);

      const [controller, updates, pid] = [new AbortController(), [], join(root, "pid")];
      const slow = call("run_command", { name: "slow" }, { signal: controller.signal, onprogress: (update) => updates.push(update) });
      await eventually("progress", () => updates.length > 0 && existsSync(pid));
      controller.abort();
      await assert.rejects(slow);
      await eventually("the cancelled command to end", () => !isAlive(Number(readFileSync(pid, "utf8"))));
    });

    test(`Python SDK, ${transport}, ${revision}`, async (t) => {
      const { root, url, authorization } = await start(t);
      const target = url ? [url, authorization] : [binary, "mcp"];
      const ran = run("python", [join(import.meta.dirname, "client.py"), revision, ...target], { cwd: root });
      assert.equal(ran.status, 0, ran.output);
      const { text, ...seen } = JSON.parse(ran.stdout);
      assert.deepEqual(seen, { revision, tools: CORE_TOOLS, errors: [false, true] });
      assert.match(text, /len\(prices\)/);
    });
  }

  // It can choose an era, but no revision within one.
  for (const era of ["legacy", "modern"]) {
    test(`Inspector, ${transport}, ${era}`, async (t) => {
      const { root, url, authorization } = await start(t);
      const stdio = [binary, "mcp", "--tools", "all", "--", "--cwd", root, "-e", `PILLION_STATE_DIR=${env.PILLION_STATE_DIR}`];
      const target = url ? [url, "--header", `Authorization: ${authorization}`] : [...stdio, "-e", "PILLION_SERVERS=0"];
      const inspect = (...args) => {
        const program = join(import.meta.dirname, "node_modules/.bin/mcp-inspector");
        const ran = run(program, ["--cli", ...target, "--protocol-era", era, "--method", ...args], { env: { ...env, HOME: folder() } });
        assert.equal(ran.status, 0, ran.output);
        return JSON.parse(ran.stdout);
      };
      assert.ok(inspect("tools/list", "--strict").tools.length >= CORE_TOOLS);
      assert.match(inspect("tools/call", "--tool-name", "find", "--tool-arg", "query=Total").content[0].text, /len\(prices\)/);
    });
  }
}
