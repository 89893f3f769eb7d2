// Real hosts, set up by `pillion init` and driven by a scripted model. PILLION_BINARY names the binary.
import assert from "node:assert/strict";
import { execFile, execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { startModel } from "./model.mjs";

const PROMPT = "Break the shop";
const SOURCE = "def price():\n    return 1\n";
const BREAK = "printf 'def price(:\\n    return 1\\n' > shop.py && false";
const PATCH = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: new.txt\n+new\n*** End Patch\nEND";

const HOSTS = {
  claude: ({ url, root }) => ({
    author: "claude-code",
    calls: [
      { name: "Bash", args: { command: BREAK } },
      { name: "Write", args: { file_path: join(root, "new.txt"), content: "new\n" } },
    ],
    args: ["--print", PROMPT, "--allowedTools", "Bash,Write"],
    variables: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "none", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
  }),
  codex: ({ url, root }) => ({
    author: "codex-mcp-client",
    calls: [BREAK, PATCH].map((cmd) => ({ name: "exec_command", args: { cmd } })),
    args: ["exec", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust", PROMPT],
    files: {
      ".codex/config.toml": `model = "scripted"\nmodel_provider = "scripted"\nanalytics.enabled = false
        model_providers.scripted = { name = "scripted", base_url = "${url}", wire_api = "responses" }
        projects."${root}".trust_level = "trusted"`,
    },
  }),
  gemini: ({ url, root }) => ({
    author: "gemini-cli-mcp-client",
    calls: [
      { name: "run_shell_command", args: { command: BREAK } },
      { name: "write_file", args: { file_path: join(root, "new.txt"), content: "new\n" } },
    ],
    args: ["--yolo", "--model", "gemini-2.5-flash", "--prompt", PROMPT],
    variables: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "none" },
    files: {
      ".gemini/settings.json": { security: { auth: { selectedType: "gemini-api-key" } }, privacy: { usageStatisticsEnabled: false } },
      ".gemini/trustedFolders.json": { [root]: "TRUST_FOLDER" },
    },
  }),
  opencode: ({ url, root }) => ({
    author: "opencode",
    calls: [
      { name: "bash", args: { command: BREAK, description: "Break it" } },
      { name: "write", args: { filePath: join(root, "new.txt"), content: "new\n" } },
    ],
    args: ["run", "--model", "anthropic/scripted", ...PROMPT.split(" ")],
    variables: { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1", npm_config_offline: "true" },
    files: {
      ".config/opencode/opencode.json": { provider: { anthropic: { options: { baseURL: url, apiKey: "none" }, models: { scripted: {} } } } },
    },
  }),
};

for (const [name, describe] of Object.entries(HOSTS)) {
  const skip = !process.env.CI && spawnSync("sh", ["-c", `command -v ${name}`]).status !== 0 && `${name} is not installed`;
  test(`${name}'s own tools are recorded, checked and undone`, { skip }, async (context) => {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), "pillion-host-")));
    const [root, home, calls] = [join(folder, "shop"), join(folder, "home"), []];
    const model = await startModel(calls);
    const host = describe({ url: model.url, root });
    calls.push(...host.calls);
    const own = Object.entries(host.files ?? {}).map(([path, content]) => [join(home, path), content]);
    for (const [path, content] of [[join(root, "shop.py"), SOURCE], [join(home, ".profile"), ""], ...own]) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
    }
    const PATH = [dirname(process.env.PILLION_BINARY), process.env.PATH].join(delimiter);
    const proxy = { HTTPS_PROXY: model.url, NO_PROXY: "127.0.0.1" };
    const env = { HOME: home, PATH, PWD: root, PILLION_SERVERS: "0", ...proxy, ...host.variables };
    const options = { cwd: root, env, encoding: "utf8", timeout: 120_000 };
    const pillion = (...args) => execFileSync("pillion", args, options);
    context.after(() => {
      model.close();
      pillion("stop");
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    });
    execFileSync("git", ["init", "--quiet"], options);
    pillion("init", "--client", name);

    const running = promisify(execFile)(name, host.args, options);
    running.child.stdin.end();
    const { stderr } = await running;

    const told = JSON.stringify(model.requests.findLast(({ tools }) => tools?.length > 0)).match(/Pillion: 1 new error.*?shop\.py:1/g);
    const log = pillion("log", "--by", "agents");
    assert.equal(told?.length, 1, `${log}\n${stderr}`);
    assert.match(log, new RegExp(`turn c\\d "${PROMPT}"\n.*agent ${host.author}#.*\n +A new.txt\n.*agent ${host.author}#.*printf.*\n +M shop.py`));
    assert.match(pillion("undo"), /2 files/);
    assert.equal(readFileSync(join(root, "shop.py"), "utf8"), SOURCE);
  });
}
