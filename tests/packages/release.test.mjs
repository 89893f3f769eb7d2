// The archive with its install script, the .mcpb bundle and server.json.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, copyFileSync, createReadStream, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { getMcpConfigForManifest } from "../../npm/node_modules/@anthropic-ai/mcpb/dist/shared/config.js";
import { checkout, dist, env, folder, platform, project, run } from "../support/scratch.mjs";

const entry = JSON.parse(readFileSync(join(dist, "server.json"), "utf8"));
const stem = `pillion-${entry.version}-${platform}`;
const sha256 = (file) => createHash("sha256").update(readFileSync(join(dist, file))).digest("hex");

test("SHA256SUMS and server.json hold the files' checksums", () => {
  const files = readdirSync(dist).filter((file) => file !== "SHA256SUMS").sort();
  assert.equal(readFileSync(join(dist, "SHA256SUMS"), "utf8"), files.map((file) => `${sha256(file)}  ${file}\n`).join(""));
  assert.equal(entry.packages.find(({ identifier }) => identifier.endsWith(`${stem}.mcpb`)).fileSha256, sha256(`${stem}.mcpb`));
  assert.ok(entry.description.length <= 100, "the registry's limit");
});

test("install.sh puts one file under the home directory, and can be repeated", () => {
  const HOME = folder();
  for (const attempt of [1, 2]) {
    const installed = run("sh", [join(dist, "install.sh")], { env: { ...env, HOME } });
    assert.equal(installed.status, 0, `${attempt}: ${installed.output}`);
    assert.match(installed.stdout, /Add .*\.local\/bin to PATH/);
  }
  assert.deepEqual(readdirSync(HOME, { recursive: true }), [".local", ".local/bin", ".local/bin/pillion"]);
  assert.equal(run(join(HOME, ".local/bin/pillion"), ["--version"]).stdout, `pillion ${entry.version}\n`);
});

test("install.sh downloads from a URL when it is piped", async (t) => {
  const server = createServer((request, response) => createReadStream(join(dist, request.url)).pipe(response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const [to, from] = [folder(), `http://127.0.0.1:${server.address().port}/`];
  const installing = promisify(execFile)("sh", ["-s", "--", "--from", from, "--to", to], { env: { ...env, no_proxy: "127.0.0.1" } });
  installing.child.stdin.end(readFileSync(join(dist, "install.sh")));
  await installing;
  assert.deepEqual(readdirSync(to), ["pillion"]);
});

test("install.sh keeps the old binary when the archive is damaged, unlisted or missing", () => {
  const [from, to] = [folder(), folder({ pillion: "old" })];
  const refusal = () => {
    const refused = run("sh", [join(dist, "install.sh"), "--from", from, "--to", to]);
    assert.deepEqual([refused.status, readdirSync(to), readFileSync(join(to, "pillion"), "utf8")], [1, ["pillion"], "old"]);
    return refused.stderr;
  };
  assert.match(refusal(), /tar\.gz is not at/);
  [`${stem}.tar.gz`, "SHA256SUMS"].forEach((file) => copyFileSync(join(dist, file), join(from, file)));
  appendFileSync(join(from, `${stem}.tar.gz`), "x");
  assert.match(refusal(), /does not match its checksum/);
  writeFileSync(join(from, "SHA256SUMS"), "");
  assert.match(refusal(), /does not list/);
});

test("the bundle, unpacked and started as a host does, serves the chosen folder", async (t) => {
  const extensionPath = folder();
  const unpacked = run(join(checkout, "npm/node_modules/.bin/mcpb"), ["unpack", join(dist, `${stem}.mcpb`), extensionPath]);
  assert.equal(unpacked.status, 0, unpacked.output);
  const manifest = JSON.parse(readFileSync(join(extensionPath, "manifest.json"), "utf8"));
  const root = project(t, [join(extensionPath, manifest.server.entry_point)]);
  const launch = await getMcpConfigForManifest({ manifest, extensionPath, systemDirs: {}, userConfig: { root }, pathSeparator: "/" });
  const client = new Client({ name: "desktop", version: "1" });
  await client.connect(new StdioClientTransport({ ...launch, env, cwd: "/", stderr: "ignore" }));
  t.after(() => client.close());
  assert.equal(client.getServerVersion().version, manifest.version);
  assert.match((await client.callTool({ name: "find", arguments: { query: "Total" } })).content[0].text, /len\(prices\)/);
});
