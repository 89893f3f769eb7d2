// The scenarios of the MCP conformance suite that fit a server with tools alone. The others call its own sample tools.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { folder, project, serveHttp } from "../support/scratch.mjs";

const binary = process.env.PILLION_BINARY;

const SCENARIOS = {
  "2025-03-26": ["server-session-lifecycle"],
  "2025-11-25": ["server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"],
  "2026-07-28": ["server-stateless", "tools-list", "caching", "http-header-validation", "dns-rebinding-protection"],
};

/** Checks within those that need a sample tool, prompts or resources. The suite fails if one of them starts to pass. */
const INAPPLICABLE = [
  "server-stateless:sep-2575-server-rejects-undeclared-capability",
  "server-stateless:sep-2575-missing-capability-http-400",
  "caching:sep-2549-prompts-list-caching-hints",
  "caching:sep-2549-resources-list-caching-hints",
  "caching:sep-2549-resources-templates-list-caching-hints",
];
const cwd = folder({ "inapplicable.yml": JSON.stringify({ server: INAPPLICABLE }) });

/** The suite cannot send a token, so its requests pass through this, which adds it. */
async function withToken(t, { url, authorization }) {
  const relay = createServer((incoming, outgoing) => {
    const headers = [...incoming.rawHeaders, "Authorization", authorization];
    const onward = request(url, { method: incoming.method, headers }, (response) => {
      outgoing.writeHead(response.statusCode, response.rawHeaders).flushHeaders();
      response.on("error", () => outgoing.destroy()).pipe(outgoing);
    });
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  t.after(() => relay.close().closeAllConnections());
  return `http://127.0.0.1:${relay.address().port}/mcp`;
}

for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
  test(`conformance, ${revision}`, async (t) => {
    const url = await withToken(t, await serveHttp(t, [binary], project(t, [binary])));
    for (const scenario of scenarios) {
      await t.test(scenario, async (t) => {
        const program = join(import.meta.dirname, "node_modules/.bin/conformance");
        const args = ["server", "--url", url, "--spec-version", revision, "--scenario", scenario, "--expected-failures", "inapplicable.yml"];
        const { error, stdout } = await new Promise((done) => execFile(program, args, { cwd }, (error, stdout) => done({ error, stdout })));
        assert.equal(error, null, stdout);
        t.diagnostic(/Passed: [1-9].*/.exec(stdout)[0]);
      });
    }
  });
}
