// The browser's package, which has no `main`, so VS Code runs it in a web worker.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { Editor, pictured } from "./harness.mjs";

const FIXTURES = path.join(import.meta.dirname, "../../core/syntax/tests/fixtures");
const SOURCES = {
  "a.go": "package a\nfunc Symbol() {}",
  "a.py": "def Symbol(): pass",
  "a.rs": "fn Symbol() {}",
  "a.rb": "class Symbol\nend",
  "a.java": "class Symbol {}",
  "a.scala": "class Symbol",
  "a.kt": "fun Symbol() {}",
  "a.c": "int Symbol(void) { return 0; }",
  "a.cpp": "class Symbol {};",
  "a.cs": "class Symbol {}",
  "a.php": "<?php function Symbol() {}",
  "a.swift": "func Symbol() {}",
};
const nameIn = (file) => `In_${path.extname(file).slice(1)}_file`;

const editor = new Editor();
const check = (name, body) => test(name, pictured(editor, body));

before(async () => {
  const files = Object.entries(SOURCES).map(([file, text]) => [file, `${text.replace("Symbol", nameIn(file))}\n`]);
  await editor.project("site", {
    ...Object.fromEntries(files),
    "cart.py": '\ufeff# é\r\nclass Cart:\r\n    mark = "😀"; size = 1\r\n',
  });
  // These reach far more of each grammar's scanner, which a search then has to get through.
  fs.cpSync(FIXTURES, editor.path("site/more"), { recursive: true });
  await editor.start(process.env.VSIX);
  await editor.open("site");
});

after(() => editor.stop());

check("it says what needs the desktop", async () => {
  await editor.page.locator(".activitybar").getByRole("tab", { name: "Pillion" }).click();
  await editor.page.getByText("In the browser, Pillion gives the outline").waitFor();
  await editor.command("Pillion: Make a Checkpoint");
  await editor.notification("This needs a process");
});

check("go to symbol finds a declaration of every grammar", async () => {
  for (const file of Object.keys(SOURCES)) {
    await editor.quickOpen(`#${nameIn(file)}`, nameIn(file));
    await editor.page.locator(".tab.active", { hasText: file }).waitFor();
  }
});

check("the outline follows unsaved text, and counts as VS Code does", async () => {
  await editor.type("cart.py", "def typed(): pass");
  await editor.quickOpen("@size", "size");
  assert.match(await editor.page.locator("#status\\.editor\\.selection").innerText(), /Ln 3, Col 17\b/);
  await editor.command("Explorer: Focus on Outline View");
  await editor.page.locator(".outline-element", { hasText: "typed" }).waitFor();
  await editor.screenshot("web");
});
