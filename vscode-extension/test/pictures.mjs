// Takes the pictures in docs/images.
import assert from "node:assert/strict";
import path from "node:path";
import { Editor, eventually } from "./harness.mjs";
import { SHOP } from "./shop.mjs";

process.env.PILLION_SCREENSHOTS = path.join(import.meta.dirname, "../../docs/images");
const editor = new Editor();
try {
  await editor.project("shop", SHOP);
  const settings = {
    "window.commandCenter": false,
    "editor.fontSize": 13,
    "breadcrumbs.enabled": false,
    "chat.disableAIFeatures": true,
  };
  await editor.start(process.env.VSIX, { settings });
  const { page } = editor;
  await page.setViewportSize({ width: 1100, height: 680 });
  await editor.open("shop");
  await editor.trust();
  await page.locator(".activitybar").getByRole("tab", { name: "Pillion" }).click();
  await editor.row(/vscode.*running/).waitFor();
  const sash = await page.locator(".part.sidebar").boundingBox();
  await page.mouse.move(sash.x + sash.width, 300);
  await page.mouse.down();
  await page.mouse.move(420, 300);
  await page.mouse.up();

  const call = await editor.agent("shop");
  await editor.type("src/cart.ts", "\nexport const sample = price(3);");
  await eventually(async () => assert.match(await call("read_range", { path: "src/cart.ts" }), /price\(3\);/));
  await editor.hook("shop", { hook_event_name: "UserPromptSubmit", prompt: "Add clear(), and rename price" });
  const clear = "  clear(): void {\n    this.counts = [];\n  }\n\n";
  await call("insert", { path: "src/cart.ts", anchor: "  cents(): number {", position: "before", text: clear });
  await call("rename", { symbol: "src/price.ts::price", newName: "unitPrice" });
  await editor.row(/^report\.ts/).waitFor();
  await page.locator(".glyph-margin-widgets [class*=TextEditorDecorationType]").nth(2).waitFor();
  await page.locator(".codelens-decoration a", { hasText: "Keep" }).nth(2).waitFor();
  await eventually(async () => assert.equal(await page.locator(".squiggly-error").count(), 0));
  await editor.command("Notifications: Clear All Notifications");
  for (const [colorScheme, theme] of Object.entries({ light: "vs", dark: "vs-dark" })) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`.monaco-workbench.${theme}`).waitFor();
    await editor.row(/^cart\.ts/).hover();
    await editor.screenshot(`vscode-${colorScheme}`);
  }
} finally {
  await editor.stop();
}
