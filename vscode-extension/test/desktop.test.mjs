// One person and their agent in one window. The tests run in order, and each leaves the sources as it found them.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { Editor, eventually, pictured } from "./harness.mjs";
import { SHOP } from "./shop.mjs";

const editor = new Editor();
const check = (name, body) => test(name, pictured(editor, body));
const statusBar = (text) => editor.page.locator(".statusbar-item", { hasText: text });
const tabs = () => editor.page.locator(".tabs-container .tab").allInnerTexts();
const marks = () =>
  editor.page.locator(".monaco-editor .glyph-margin-widgets [class*=TextEditorDecorationType]").count();
const startedServers = () => editor.read("started").split("\n").filter(Boolean);
const isUnsaved = async (file) => (await editor.status("shop")).unsaved.includes(file);
const isShown = async (locator) => assert.ok(await locator.isVisible());
let call;

before(async () => {
  // Were Pillion to start a server of its own, it would find these.
  const decoy = (name) => [`bin/${name}`, `#!/bin/sh\necho ${name} >>'${editor.path("started")}'\n`];
  editor.write({ started: "", ...Object.fromEntries(["typescript-language-server", "pyright-langserver"].map(decoy)) });
  editor.write({ "own/gopls": '#!/bin/sh\necho "my gopls got $*"\n' });
  // As from a row whose view is being redrawn.
  editor.write({ "data/User/keybindings.json": '[{ "key": "f7", "command": "pillion.undoHunk", "args": null }]' });
  await editor.project("shop", SHOP);
  const settings = { "go.alternateTools": { gopls: editor.path("own/gopls"), dlv: "mine" } };
  await editor.start(process.env.VSIX, { withFixture: true, settings });
  await editor.open("shop");
});

after(() => editor.stop());

check("an untrusted folder starts nothing, and a trusted one joins its daemon", async () => {
  await editor.page.locator(".activitybar").getByRole("tab", { name: "Pillion" }).click();
  await editor.page.getByText("Pillion starts nothing until you trust").waitFor();
  assert.equal((await editor.status("shop")).running, false);
  await editor.trust();
  await statusBar("Pillion: 1 server, 0 agents").waitFor();
  call = await editor.agent("shop");
});

check("the very first call gets every reference from VS Code, which shows no file for it", async () => {
  const reply = await call("references", { symbol: "src/price.ts::price" });
  assert.match(reply, /^4 uses of price.*\[exact · vscode · complete\]/);
  assert.deepEqual(await tabs(), []);
  await statusBar("Pillion: 1 server, 1 agent").waitFor();
});

check("VS Code gives definitions, implementations, callers, callees and types", async () => {
  const references = (symbol, kind) => call("references", { symbol, kind });
  assert.match(await references("src/report.ts::price@3", "definition"), /exact · vscode[^]*src\/price\.ts/);
  assert.match(await references("Priced", "implementations"), /exact · vscode · complete[^]*class Cart/);
  assert.match(await references("src/price.ts::price", "callers"), /^2 .*exact · vscode · complete/);
  assert.match(await references("Cart.cents", "callees"), /exact · vscode[^]*function price/);
  assert.match(await call("context", { symbol: "dozen" }), /const dozen: number/);
});

check("an edit's errors are proved in files that have no tab, each time", async () => {
  const [one, two] = ["price(count: number)", "price(count: number, rate: number)"];
  for (let round = 0; round < 3; round++) {
    const broken = await call("replace_text", { path: "src/price.ts", oldText: one, newText: two });
    assert.match(broken, /2 new errors[^]*src\/cart\.ts:11[^]*src\/report\.ts:3[^]*\nchecked: vscode \(3 files\)/);
    assert.match(
      await call("replace_text", { path: "src/price.ts", oldText: two, newText: one }),
      /no new errors; fixed 2 errors/,
    );
  }
  assert.deepEqual(await tabs(), []);
});

check("a deleted file breaks its importers, and a new one mends them", async () => {
  assert.match(
    await call("delete_file", { path: "src/price.ts" }),
    /new errors[^]*Cannot find module[^]*checked: vscode/,
  );
  assert.match(
    await call("create_file", { path: "src/price.ts", content: SHOP["src/price.ts"] }),
    /no new errors; fixed/,
  );
});

check("a shell's write is seen by the next call", async () => {
  editor.write({ "shop/src/report.ts": `${SHOP["src/report.ts"]}\r\nexport const wrong: string = price(1);` });
  assert.match(await call("diagnostics", { path: "src/report.ts" }), /^1 error[^]*not assignable[^]*checked: vscode/);
  editor.write({ "shop/src/report.ts": SHOP["src/report.ts"] });
  assert.match(await call("diagnostics", { path: "src/report.ts" }), /^no errors/);
});

check("a quick fix is offered and applied in a file that has no tab", async () => {
  await call("create_file", { path: "src/gift.ts", content: "export const gift = price(1);\n" });
  assert.match(await call("code_action", { path: "src/gift.ts", line: 1 }), /Add import from "\.\/price"/);
  assert.match(
    await call("code_action", { path: "src/gift.ts", line: 1, title: 'Add import from "./price"' }),
    /fixed 1 error/,
  );
  assert.match(editor.read("shop/src/gift.ts"), /^import \{ price \} from "\.\/price"/);
  await call("delete_file", { path: "src/gift.ts" });
});

check("an unsaved reference is found and renamed, and a click on the timeline reverts the rename", async () => {
  await editor.type("src/cart.ts", "export const sample = price(3);");
  assert.match(await call("references", { symbol: "src/price.ts::price" }), /^src\/cart\.ts/m, "straight after a key");
  const typed = `${SHOP["src/cart.ts"]}export const sample = price(3);\n`;
  await eventually(async () => assert.match(await call("read_range", { path: "src/cart.ts" }), /sample = price\(3\);/));
  await eventually(async () =>
    assert.match(
      await call("references", { symbol: "src/price.ts::price" }),
      /^5 uses.*vscode · complete[^]*sample = price\(3\)/,
    ),
  );

  await call("checkpoint", { note: "before the rename" });
  assert.match(
    await call("rename", { symbol: "src/price.ts::price", newName: "unitPrice" }),
    /no new errors[^]*checked: vscode/,
  );
  assert.equal(editor.read("shop/src/report.ts"), SHOP["src/report.ts"].replace(/price(?!")/g, "unitPrice"));
  assert.equal(editor.read("shop/src/cart.ts"), SHOP["src/cart.ts"], "the person's file is not saved for them");
  await eventually(async () =>
    assert.equal(await editor.shown("src/cart.ts"), typed.replace(/price(?!")/g, "unitPrice")),
  );
  await eventually(async () => assert.equal(await marks(), 3));
  assert.deepEqual(await tabs(), ["cart.ts"]);
  assert.ok(await editor.page.locator(".monaco-editor.focused").isVisible(), "the editor keeps the focus");

  await editor.row("rename: 3 files").click();
  await editor.page.locator(".multiDiffEntry", { hasText: "report.ts" }).waitFor();
  await editor.command("View: Close Editor");
  await editor.pressInRow("rename: 3 files", "Revert", () => isShown(editor.row("revert: 3 files")));
  for (const file of ["src/price.ts", "src/cart.ts", "src/report.ts"])
    assert.equal(editor.read(`shop/${file}`), SHOP[file]);
  await eventually(async () => assert.equal(await editor.shown("src/cart.ts"), typed));
  await eventually(async () => assert.equal(await marks(), 0));
});

check("the person sees what an edit to a file with no tab breaks and mends", async () => {
  const squiggles = () => editor.page.locator(".monaco-editor .squiggly-error").count();
  const [one, two] = ["price(count: number)", "price(count: number, rate: number)"];
  await editor.openFile("src/cart.ts");
  await call("replace_text", { path: "src/price.ts", oldText: one, newText: two });
  await eventually(async () => assert.notEqual(await squiggles(), 0));
  await call("replace_text", { path: "src/price.ts", oldText: two, newText: one });
  await eventually(async () => assert.equal(await squiggles(), 0));
});

check("an agent's edit to an unsaved file is one undo step, apart from the typing", async () => {
  await editor.type("src/cart.ts", "// mine");
  await eventually(async () => assert.match(await call("read_range", { path: "src/cart.ts" }), /\/\/ mine/));
  const typed = await editor.shown("src/cart.ts");
  await call("replace_text", { path: "src/cart.ts", oldText: "counts", newText: "amounts", all: true });
  await eventually(async () => assert.equal(await editor.shown("src/cart.ts"), typed.replaceAll("counts", "amounts")));
  await editor.page.keyboard.press("Control+z");
  await eventually(async () => assert.equal(await editor.shown("src/cart.ts"), typed));
});

check("unsaved text and VS Code's answers outlive the daemon", async () => {
  const { pid } = await editor.status("shop");
  process.kill(pid, "SIGKILL");
  await eventually(async () => assert.deepEqual((await editor.status("shop")).unsaved, ["src/cart.ts"]));
  assert.match(await call("references", { symbol: "src/price.ts::price" }), /^5 uses.*vscode · complete/);
});

check("a run names the unsaved files, or saves them once the person has chosen that", async () => {
  assert.match(await call("check"), /^passed.*unsaved, so not seen: src\/cart\.ts/);
  editor.write({ "shop/.vscode/settings.json": '{ "pillion.saveBeforeRun": true }' });
  await eventually(async () => assert.doesNotMatch(await call("check"), /unsaved/));
  assert.match(editor.read("shop/src/cart.ts"), /\/\/ mine/);
  fs.rmSync(editor.path("shop/.vscode"), { recursive: true });
  editor.write({ "shop/src/cart.ts": SHOP["src/cart.ts"] });
  await eventually(async () => assert.equal(await editor.shown("src/cart.ts"), SHOP["src/cart.ts"]));
  assert.equal(await isUnsaved("src/cart.ts"), false, "a reload is not typing");
});

check("one file of an edit is reverted, and then a checkpoint", async () => {
  await editor.command("Pillion: Make a Checkpoint");
  await editor.page.getByText("A note for the checkpoint").waitFor();
  await editor.page.keyboard.type("all green\n");
  await editor.row("all green").waitFor();
  const edit = (path, oldText, newText) => ({ op: "replace_text", path, oldText, newText });
  await call("apply", { edits: [edit("src/price.ts", "250", "275"), edit("lib/tax.js", "/ 10", "/ 5")] });
  await editor.row("apply: 2 files").locator(".monaco-tl-twistie").click();
  await editor.row(/^tax\.js\s*lib$/).click();
  await editor.page.locator(".monaco-diff-editor .editor.modified .view-line", { hasText: /cents.\/.5/ }).waitFor();
  await editor.pressInRow(/^tax\.js\s*lib$/, "Revert", () => isShown(editor.row("revert: tax.js")));
  assert.equal(editor.read("shop/lib/tax.js"), SHOP["lib/tax.js"]);
  assert.match(editor.read("shop/src/price.ts"), /275/);

  await editor.row("all green").click();
  await editor.page.locator(".tab.active", { hasText: "price.ts (since c" }).waitFor();
  await editor.pressInRow("all green", "Revert", () =>
    assert.equal(editor.read("shop/src/price.ts"), SHOP["src/price.ts"]),
  );
});

check("another extension serves its language once it has loaded", async () => {
  assert.match(await call("references", { symbol: "count_stock" }), /^2 uses.*\[exact · vscode · complete\]/);
  assert.match(
    await call("references", { symbol: "count_stock", kind: "implementations" }),
    /vscode · may be incomplete/,
  );
});

check("only VS Code's own servers have run, and the view shows who shares them", async () => {
  assert.deepEqual(startedServers(), []);
  assert.deepEqual(
    (await editor.status("shop")).servers.map(({ name, pid }) => [name, pid]),
    [["vscode", null]],
  );
  await editor.row(/vscode.*running · \d+ MiB/).waitFor();
  await editor.row(/^claude-code$/).waitFor();

  const tsservers = async () =>
    (await editor.run("ps", ["-ww", "-o", "pid=,args=", "-s", `${editor.server.pid}`])).match(
      /^ *\d+(?= .*tsserver\.js)/gm,
    ) ?? [];
  const old = await tsservers();
  assert.notDeepEqual(old, []);
  await editor.pressInRow(/vscode.*running/, "Restart Server", async () =>
    assert.deepEqual(
      (await tsservers()).filter((pid) => old.includes(pid)),
      [],
    ),
  );
  assert.match(await call("references", { symbol: "src/price.ts::price" }), /^4 uses.*vscode · complete/);
});

check("diagnostics that VS Code cannot prove go to a server process, and never pass as clean", async () => {
  const renamed = await call("rename", { symbol: "count_stock", newName: "tally" });
  assert.match(renamed, /not checked: pyright/);
  assert.equal(editor.read("shop/tools/tally.py"), "def tally():\n    return 3\n");
  assert.equal(editor.read("shop/tools/audit.py"), "first = tally()\nsecond = tally()\n");
  await call("revert", { checkpointId: /→ (r\d+)/.exec(renamed)[1], only: true });

  const dry = await call("replace_text", { path: "src/price.ts", oldText: "250", newText: "missing", dryRun: true });
  assert.match(dry, /not checked: typescript-language-server/);
  assert.deepEqual(new Set(startedServers()), new Set(["pyright-langserver", "typescript-language-server"]));
});

check("affected tests are run into the Testing view", async () => {
  await call("replace_text", { path: "lib/tax.js", oldText: "/ 10", newText: "/ 5" });
  await editor.command("Pillion: Run Affected Tests");
  await editor.row("Affected tests in shop").locator(".codicon-testing-failed-icon").waitFor();
  await editor.row("Affected tests in shop").click({ modifiers: ["Alt"], position: { x: 12, y: 10 } });
  await editor.row("a tenth is due").locator(".codicon-testing-failed-icon").waitFor();
  await editor.row("nothing is free").locator(".codicon-testing-passed-icon").waitFor();
  await editor.screenshot("tests");
  editor.write({ "shop/lib/tax.js": SHOP["lib/tax.js"] });
  await editor.command("Pillion: Run Affected Tests");
  await editor.row("a tenth is due").locator(".codicon-testing-passed-icon").waitFor();
});

check("a command records coverage, and a lens leads to a function's tests", async () => {
  await editor.command("Pillion: Record Test Coverage");
  await editor.openFile("lib/tax.js");
  await editor.page.locator(".codelens-decoration a", { hasText: "2 tests" }).click();
  await editor.pick("a tenth is due");
  await editor.page.locator(".tab.active", { hasText: "tax.test.js" }).waitFor();
});

check("VS Code's chat starts the MCP server", async () => {
  await editor.command("MCP: List Servers");
  await editor.pick("Pillion");
  await editor.pick("Start Server");
  await editor.page.locator(".panel .view-line", { hasText: /Discovered.\d+.tools/ }).waitFor();
});

check("a command writes Claude Code's entry, for a binary that outlives the extension", async () => {
  await editor.command("Pillion: Connect an Agent…");
  await editor.pick("Claude Code");
  await editor.notification("Claude Code has Pillion");
  const [, command] = /"command": *"([^"]+)"/.exec(editor.read("home/.claude.json"));
  assert.ok(!command.startsWith(editor.extension), command);
  assert.match(await editor.run(command, ["--version"]), /^pillion /);
});

check("doctor and the daemon's log are shown", async () => {
  await editor.command("Pillion: Run Doctor");
  await editor.page.locator(".panel .view-line", { hasText: /ok.+/ }).first().waitFor();
  await editor.command("Pillion: Show Daemon Log");
  await eventually(async () => assert.match(await editor.shown("daemon.log"), /serves/));
});

check("sharing gopls is offered, changes only the user's settings, and is undone", async () => {
  const setting = () => JSON.parse(editor.read("data/User/settings.json"))["go.alternateTools"];
  const original = setting();
  await (
    await editor.notification("Share gopls with your agents")
  )
    .getByRole("button", { name: "Share", exact: true })
    .click();
  await editor.notification("gopls is shared.");
  const { gopls, dlv } = setting();
  assert.ok(gopls.startsWith(editor.home) && gopls.endsWith("/gopls") && dlv === "mine", gopls);
  assert.equal(await editor.run(gopls, ["version", "-json"]), "my gopls got version -json\n");
  assert.equal(await editor.run("git", ["status", "--porcelain"], editor.path("shop")), "");
  await editor.command("Pillion: Stop Sharing Extensions' Language Servers");
  await eventually(() => assert.deepEqual(setting(), original));
});

// Last in its window, as its messages push earlier ones out of the notification centre's view.
check("an agent's turn is undone and redone by commands", async () => {
  await call("replace_text", { path: "src/price.ts", oldText: "250", newText: "999" });
  for (const [command, text] of Object.entries({ Undo: "250", Redo: "999" })) {
    await editor.command(`Pillion: ${command} the Agent's Turn`);
    await eventually(() => assert.ok(editor.read("shop/src/price.ts").includes(text), command));
  }
});

check("the person keeps one of a shell's hunks, undoes one and edits the third, while typing", async () => {
  const text = (...prices) => prices.map((price, index) => `export const p${index} = ${price};\n\n`).join("");
  const hook = (name, more) => editor.hook("shop", { hook_event_name: name, ...more });
  const sed = { tool_name: "Bash", tool_use_id: "1", tool_input: { command: "sed -i s/10/20/ lib/prices.js" } };
  const lenses = (title) => editor.page.locator(".codelens-decoration a", { hasText: title });
  // It keeps only what the window has been shown, and the last redo's hunk may still be on its way.
  await eventually(async () => {
    await editor.command("Pillion: Keep All Hunks");
    assert.match(await call("review", {}), /^nothing to review/);
  });
  await editor.command("Pillion: Focus on Review View");
  await editor.page.getByText("Nothing to review").waitFor();
  editor.write({ "shop/lib/prices.js": text(10, 10, 10) });
  await editor.type("lib/prices.js", "// typed");
  await eventually(async () => assert.match(await call("read_range", { path: "lib/prices.js" }), /typed/));
  await hook("UserPromptSubmit", { prompt: "Raise the prices" });
  await hook("PreToolUse", sed);
  await editor.run("sed", ["-i", "s/10/20/", editor.path("shop/lib/prices.js")]);
  await hook("PostToolUse", sed);
  await editor.row(/Raise the prices.*3 hunks/).waitFor();
  await editor.row(/^sed.*prices\.js/).waitFor();
  await eventually(async () => assert.equal(await lenses("Undo").count(), 3));
  await editor.screenshot("review");

  for (const key of ["Control+k", "]"]) await editor.page.keyboard.press(key);
  await eventually(async () => assert.match(await call("looking_at", {}), /is at lib\/prices\.js:1\n.*p0 = 20/));
  await editor.page.keyboard.press("F7");
  await editor.page.getByText("The list has just changed").first().waitFor({ state: "attached" });
  for (const key of ["Control+k", "y"]) await editor.page.keyboard.press(key);
  await eventually(async () => assert.equal(await lenses("Undo").count(), 2));
  await lenses("Undo").first().click();
  await editor.row(/Raise the prices.*1 hunk/).waitFor();
  const reveal = () => call("reveal", { path: "lib/prices.js", line: 5 });
  await eventually(async () => assert.match(await reveal(), /\nnotice: the person undid .* lib\/prices\.js:3 /));
  await eventually(async () => assert.match(await call("looking_at", {}), /is at lib\/prices\.js:5/));
  await editor.openFile("lib/prices.js");
  for (const key of ["End", "ArrowLeft", "5"]) await editor.page.keyboard.press(key);
  await eventually(async () => assert.equal(await marks(), 0));
  assert.equal(await editor.shown("lib/prices.js"), `${text(20, 10, 205)}// typed\n`);

  await editor.command("Pillion: Restart");
  await eventually(async () => assert.match(await call("read_range", { path: "lib/prices.js" }), /205/));
  assert.match(await call("review", {}), /^nothing to review/);
  await editor.command("File: Revert File");
});

check("a checkpoint's files follow a shell, its diff outlives a reload, and Revert asks about the shell", async () => {
  await eventually(async () => assert.ok(!(await isUnsaved("lib/prices.js"))));
  await call("checkpoint", { note: "before the shell" });
  editor.write({ "shop/lib/first.txt": "first\n" });
  // The list draws only the rows that fit, and the focus scrolls it to the row that was chosen last.
  await editor.page.setViewportSize({ width: 1200, height: 2000 });
  await editor.command("Pillion: Focus on Timeline View");
  await editor.row("before the shell").locator(".monaco-tl-twistie").click();
  await editor.row(/^first\.txt/).waitFor();
  editor.write({ "shop/lib/second.txt": "second\n" });
  await editor.row(/^second\.txt/).waitFor();

  await editor.row("before the shell").click();
  const entry = editor.page.locator(".multiDiffEntry", { hasText: "second.txt" });
  await entry.waitFor();
  await Promise.all([editor.page.waitForEvent("load"), editor.command("Developer: Reload Window")]);
  await entry.waitFor();

  const revertAll = editor.page.getByRole("button", { name: "Revert All" });
  await editor.pressInRow("before the shell", "Revert", () => isShown(revertAll));
  await revertAll.click();
  await eventually(() => assert.ok(!fs.existsSync(editor.path("shop/lib/second.txt"))));
  await editor.command("View: Close All Editors");
});

check("a multi-root window serves each worktree, by whatever path it was opened", async () => {
  await editor.project("admin", {
    "web/tsconfig.json": SHOP["tsconfig.json"],
    "web/src/a (1).ts": "export function greet() {}\ngreet();\n",
  });
  fs.symlinkSync(editor.path("admin/web"), editor.path("linked"));
  editor.write({
    "both.code-workspace": JSON.stringify({
      folders: [{ path: "shop/src" }, { path: "shop/lib" }, { path: "linked" }],
    }),
  });
  await editor.open("both.code-workspace");
  await editor.trust();
  await statusBar(/Pillion: \d servers/).waitFor();
  // TypeScript does not look above these folders for the tsconfig.json, so it may miss uses, which are then named.
  const uses = await call("references", { symbol: "src/price.ts::price" });
  assert.match(uses, /^(4 uses.*vscode · complete|.*likely \d more.*vscode · may be incomplete)[^]*price\(12\)/);
  await editor.type("report.ts", "// in shop");
  await eventually(async () => assert.ok(await isUnsaved("src/report.ts")));
  const admin = await editor.agent("admin", "codex");
  assert.match(await admin("references", { symbol: "greet" }), /^1 use.*vscode · complete/);
  assert.deepEqual((await editor.status("admin")).unsaved, []);
});

check("a crashed or missing binary gives one message, and editing goes on", async () => {
  const processes = await editor.run("ps", ["-ww", "-o", "pid=,args=", "-s", `${editor.server.pid}`]);
  for (const pid of processes.match(/\d+(?= \S+pillion lsp)/g)) process.kill(Number(pid), "SIGKILL");
  await statusBar("Pillion: not running").waitFor();
  const crashed = await editor.notification("Pillion stopped: its process ended with SIGKILL");
  assert.equal(await crashed.count(), 1);
  await crashed.getByRole("button", { name: "Restart" }).click();
  await eventually(async () => assert.ok(await isUnsaved("src/report.ts")));

  fs.renameSync(editor.binary, `${editor.binary}.away`);
  try {
    await editor.command("Pillion: Restart");
    assert.equal(await (await editor.notification(/is missing\. Reinstall the extension/)).count(), 1);
    await editor.type("report.ts", "// still typing");
    await editor.page.keyboard.press("Control+s");
    await eventually(() => assert.match(editor.read("shop/src/report.ts"), /still typing/));
  } finally {
    fs.renameSync(`${editor.binary}.away`, editor.binary);
  }
});
