// Prints the activation time that VS Code reports in a few windows, for Pillion and for an extension that does nothing.
import { Editor } from "./harness.mjs";
import { SHOP } from "./shop.mjs";

const WINDOWS = 7;
const editor = new Editor();
try {
  await editor.project("shop", SHOP);
  const empty = {
    name: "empty",
    publisher: "pillion",
    version: "0.0.1",
    engines: { vscode: "^1.101.0" },
    main: "main.js",
  };
  editor.write({
    "extensions/pillion-empty-0.0.1/package.json": JSON.stringify({
      ...empty,
      activationEvents: ["onStartupFinished"],
    }),
    "extensions/pillion-empty-0.0.1/main.js": 'require("vscode");',
  });
  await editor.start(process.env.VSIX);
  const { page } = editor;
  await editor.open("shop");
  await editor.trust();
  // The list draws only the rows that fit.
  await page.setViewportSize({ width: 1100, height: 2000 });
  for (let window = 0; window < WINDOWS; window++) {
    await page.reload();
    await page.locator(".statusbar-item", { hasText: "Pillion: 1 server" }).waitFor();
    await editor.command("Developer: Show Running Extensions");
    const time = (name) =>
      page.locator(".runtime-extensions-editor .monaco-list-row", { hasText: name }).locator(".activation-time");
    console.log(`Pillion: ${await time(/Pillion/).innerText()}; empty: ${await time(/empty/).innerText()}`);
    await editor.command("View: Close All Editors");
  }
} finally {
  await editor.stop();
}
