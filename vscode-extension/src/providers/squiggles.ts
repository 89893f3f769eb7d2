// Keeps the person's TypeScript errors current. VS Code checks the visible files again when a closed file changes on
// disk, but not when a document with no tab does, and every file that an agent asks about becomes one of those.
import * as vscode from "vscode";

/** VS Code's own check, if one is due, has been made by then. */
const GRACE_MS = 2000;

const proven = new Map<vscode.TextDocument, { version: number; errors: number }>();
let timer: NodeJS.Timeout | undefined;

/** Has the projects reloaded, which is the only way to ask for a check, if the editor goes on showing another count. */
export function expectErrors(document: vscode.TextDocument, errors: number): void {
  if (!vscode.window.visibleTextEditors.some((editor) => editor.document === document)) return;
  proven.set(document, { version: document.version, errors });
  clearTimeout(timer);
  timer = setTimeout(() => {
    const isStale = [...proven].some(
      ([each, { version, errors }]) => each.version === version && isChecked(each) && shownErrors(each) !== errors,
    );
    proven.clear();
    if (isStale) void reloadProjects();
  }, GRACE_MS);
}

/** The server does it before any later request, and VS Code then checks the visible files. */
export async function reloadProjects(): Promise<void> {
  await vscode.commands.executeCommand("typescript.reloadProjects").then(undefined, () => undefined);
}

function isChecked(document: vscode.TextDocument): boolean {
  const section = document.languageId.startsWith("typescript") ? "typescript" : "javascript";
  return vscode.workspace.getConfiguration(section, document).get("validate.enable") !== false;
}

function shownErrors({ uri }: vscode.TextDocument): number {
  return vscode.languages
    .getDiagnostics(uri)
    .filter(({ source, severity }) => source === "ts" && severity === vscode.DiagnosticSeverity.Error).length;
}
