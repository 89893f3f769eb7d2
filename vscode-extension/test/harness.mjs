// Runs real VS Code (code-server in Chromium) with a .vsix installed, in a home folder of its own and with no network.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { chromium } from "playwright-core";

/** Only a hang takes this long, even on a loaded machine. */
const PATIENCE = Number(process.env.PILLION_TEST_PATIENCE ?? 90) * 1000;

const SETTINGS = {
  "telemetry.telemetryLevel": "off",
  "security.workspace.trust.startupPrompt": "never",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.editor.enablePreview": false,
  "workbench.reduceMotion": "on",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "window.autoDetectColorScheme": true,
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off" },
  "editor.suggestOnTriggerCharacters": false,
  "editor.parameterHints.enabled": false,
  "files.autoSave": "off",
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "typescript.disableAutomaticTypeAcquisition": true,
  "npm.fetchOnlinePackageInfo": false,
  "json.schemaDownload.enable": false,
  "chat.mcp.gallery.enabled": false,
};

/** Awaits a probe that throws until its condition holds. */
export async function eventually(probe, patience = PATIENCE) {
  for (const deadline = Date.now() + patience; ; await sleep(150)) {
    try {
      return await probe();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export class Editor {
  folder = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "pillion-vscode-")));
  home = this.path("home");
  /** The bin folder leads PATH. */
  env = {
    HOME: this.home,
    PATH: `${this.path("bin")}:${path.dirname(process.execPath)}:/usr/bin:/bin`,
    EXTENSIONS_GALLERY: "{}",
  };
  #agents = [];
  #roots = [];

  async start(vsix, { withFixture = false, settings = {} } = {}) {
    // Built-in extensions fetch from the server's side, out of the browser's reach.
    this.proxy = createServer((_, response) => response.writeHead(403).end()).listen(0, "127.0.0.1");
    await once(this.proxy, "listening");
    this.env.http_proxy = this.env.https_proxy = `http://127.0.0.1:${this.proxy.address().port}`;
    this.write({
      "data/User/settings.json": JSON.stringify({ ...SETTINGS, ...settings }),
      "config.yaml": "auth: none",
    });
    // A loaded machine must not turn a slow answer into "not ready".
    this.write({ "home/.config/pillion/config.toml": `wait_seconds = ${PATIENCE / 1000}` });
    if (withFixture) {
      fs.cpSync(path.join(import.meta.dirname, "fixture-extension"), this.path("extensions/golang.go-0.0.1"), {
        recursive: true,
      });
    }
    const places = [
      "--config",
      "config.yaml",
      "--user-data-dir",
      this.path("data"),
      "--extensions-dir",
      this.path("extensions"),
    ];
    await this.run(process.env.CODE_SERVER, [...places, "--install-extension", vsix]);
    this.extension = this.path(
      "extensions",
      fs.readdirSync(this.path("extensions")).find((name) => name.startsWith("pillion.")),
    );
    this.binary = path.join(this.extension, "bin/pillion");

    const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
    this.server = spawn(process.env.CODE_SERVER, [...places, "--bind-addr", "127.0.0.1:0", ...quiet], {
      cwd: this.folder,
      env: this.env,
      detached: true,
    });
    let printed = "";
    for (const stream of [this.server.stdout, this.server.stderr]) stream.on("data", (text) => (printed += text));
    const offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu", "--disable-quic"];
    this.browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: offline });
    this.url = await eventually(() => /listening on (http:\S+)/.exec(printed)?.[1] ?? assert.fail(printed));
    this.page = await this.browser.newPage({ viewport: { width: 1200, height: 720 }, colorScheme: "dark" });
    this.page.setDefaultTimeout(PATIENCE);
    this.page.on("dialog", (dialog) => dialog.accept());
  }

  async stop() {
    this.proxy?.close();
    await Promise.allSettled([...this.#agents.map((agent) => agent.close()), this.browser?.close()]);
    if (this.server?.exitCode === null) {
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    await Promise.allSettled(this.#roots.map((root) => this.run(this.binary, ["stop", "--root", root])));
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  path(...parts) {
    return path.join(this.folder, ...parts);
  }

  read(file) {
    return fs.readFileSync(this.path(file), "utf8");
  }

  write(files, under = "") {
    for (const [file, text] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(this.path(under, file)), { recursive: true });
      fs.writeFileSync(this.path(under, file), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
    }
  }

  async run(program, args, cwd = this.folder) {
    return (await promisify(execFile)(program, args, { cwd, env: this.env })).stdout;
  }

  /** Makes a repository with one commit. */
  async project(name, files) {
    this.write(files, name);
    const git = (...args) =>
      this.run("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], this.path(name));
    await git("init", "--initial-branch=main");
    await git("add", "--all");
    await git("commit", "--message=Start");
    this.#roots.push(this.path(name));
  }

  async status(name) {
    return JSON.parse(await this.run(this.binary, ["status", "--json"], this.path(name)));
  }

  /** Sends one of Claude Code's hook events, and gives what the model is told. */
  async hook(project, event) {
    const running = promisify(execFile)(this.binary, ["hook", "claude"], { cwd: this.path(project), env: this.env });
    running.child.stdin.end(JSON.stringify({ session_id: "chat", cwd: this.path(project), ...event }));
    return (await running).stdout;
  }

  /** An MCP client with only HOME and PATH, as some hosts start one. It gives a function that calls a tool. */
  async agent(project, name = "claude-code") {
    const client = new Client({ name, version: "1.0.0" });
    const env = { HOME: this.home, PATH: this.env.PATH };
    await client.connect(
      new StdioClientTransport({ command: this.binary, args: ["mcp"], cwd: this.path(project), env, stderr: "ignore" }),
    );
    this.#agents.push(client);
    return async (name, args = {}) => {
      const { content } = await client.callTool({ name, arguments: args }, undefined, { timeout: 3 * PATIENCE });
      if (process.env.PILLION_TEST_VERBOSE) console.log(`${name} ${JSON.stringify(args)}\n${content[0].text}`);
      return content[0].text;
    };
  }

  async open(name) {
    const kind = name.endsWith(".code-workspace") ? "workspace" : "folder";
    // VS Code in a browser opens a workspace with no folders if its file arrives early in the start. A reload mends that.
    await eventually(async () => {
      await this.page.goto(`${this.url}?${kind}=${encodeURIComponent(this.path(name))}`);
      await this.page.locator(".statusbar", { hasText: "Restricted Mode" }).waitFor();
      const rows = this.page.locator(".explorer-folders-view .monaco-list-row");
      await rows.first().waitFor({ timeout: PATIENCE / 6 });
    });
  }

  async trust() {
    await this.page.locator(".statusbar-item", { hasText: "Restricted Mode" }).click();
    await this.page
      .locator(".workspace-trust-editor .monaco-button", { hasText: /^Trust(Ctrl|$)/ })
      .first()
      .click();
    await this.page.locator(".statusbar-item", { hasText: "Restricted Mode" }).waitFor({ state: "detached" });
    await this.command("View: Close All Editors");
  }

  /** Types into Quick Open, and takes the row that has `label`. */
  async quickOpen(text, label) {
    await eventually(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(text, { timeout: 5000 });
      await this.#pickOnce(label);
    });
  }

  pick(label) {
    return eventually(() => this.#pickOnce(label));
  }

  async #pickOnce(label) {
    // A tooltip under the pointer would cover the row.
    await this.page.mouse.move(0, 0);
    const rows = this.page.locator(".quick-input-list .monaco-list-row:visible");
    const row = rows.filter({ has: this.page.getByText(label, { exact: true }) });
    await row.first().click({ timeout: PATIENCE / 6 });
  }

  command(title) {
    return this.quickOpen(`>${title}`, title);
  }

  async openFile(file) {
    await this.quickOpen(file, path.basename(file));
    await this.page.locator(`.monaco-editor.focused[data-uri$="${file}"]`).waitFor();
  }

  /** Adds a line at the end of a file, and does not save it. */
  async type(file, line) {
    await this.openFile(file);
    await this.page.keyboard.press("Control+End");
    await this.page.keyboard.type(`${line}\n`);
  }

  /** The visible lines of a file's editor. */
  async shown(file) {
    const lines = await this.page
      .locator(`.monaco-editor[data-uri$="${file}"] .view-line`)
      .evaluateAll((lines) => lines.map((line) => [line.offsetTop, line.textContent]));
    return lines
      .sort(([a], [b]) => a - b)
      .map(([, text]) => text.replaceAll("\u00a0", " "))
      .join("\n");
  }

  row(text) {
    return this.page.locator(".sidebar .monaco-list-row", { hasText: text }).first();
  }

  /** A press is lost while its view is redrawn, so it is repeated until the probe `hasEffect` passes. */
  async pressInRow(text, button, hasEffect) {
    await eventually(async () => {
      try {
        await this.row(text).hover({ timeout: 5000 });
        await this.row(text).getByRole("button", { name: button }).click({ timeout: 5000 });
      } catch {
        // An earlier press may have worked late, and taken the row away.
        return hasEffect();
      }
      await eventually(hasEffect, PATIENCE / 4);
    });
  }

  /** The notification centre keeps a message after its toast has gone. */
  async notification(text) {
    const centre = this.page.locator(".notifications-center.visible");
    const notification = centre.locator(".monaco-list-row", { hasText: text });
    // The centre closes when the focus moves.
    await eventually(async () => {
      if (!(await centre.isVisible())) await this.page.locator("#status\\.notifications").click({ timeout: 5000 });
      await notification
        .first()
        .waitFor({ timeout: 2000 })
        .catch(async (error) => {
          // A full list does not scroll to a message that arrives while it is open.
          await this.page.locator("#status\\.notifications").click({ timeout: 5000 });
          throw error;
        });
    });
    return notification;
  }

  /** Keeps a picture in the folder that PILLION_SCREENSHOTS names, if it names one. */
  async screenshot(name) {
    if (process.env.PILLION_SCREENSHOTS)
      await this.page?.screenshot({ path: path.join(process.env.PILLION_SCREENSHOTS, `${name}.png`) });
  }
}

/** Wraps a test's body so that a failure prints the window's text and leaves a picture. */
export function pictured(editor, body) {
  return (context) =>
    body(context).catch(async (error) => {
      const shown = await editor.page?.evaluate("document.body.innerText").catch(String);
      context.diagnostic(`The window shows: ${shown?.replace(/\s+/g, " ").slice(0, 2000)}`);
      await editor.screenshot(`failed-${context.name.replace(/\W+/g, "-").slice(0, 40)}`);
      throw error;
    });
}
