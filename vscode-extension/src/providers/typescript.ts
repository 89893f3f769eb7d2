// Gets proof from the built-in TypeScript. Its providers answer from a syntax server while a project loads, and it
// checks only files that have a tab, so both questions go straight to its semantic server.
import * as vscode from "vscode";
import type { CancellationToken } from "vscode-jsonrpc/node";
import type * as lsp from "vscode-languageserver-types";
import { fileName } from "../paths";
import { expectErrors, reloadProjects } from "./squiggles";
import { until, unserved } from "./waiting";

export const LANGUAGES = ["typescript", "typescriptreact", "javascript", "javascriptreact"];

const SEMANTIC_SERVER = { executionTarget: 0 };

/** Long enough for a start or a restart. A server that has crashed for good never comes. */
const START_MS = 60_000;

interface Response {
  type: "response" | "noContent" | "noServer" | "cancelled";
  body?: unknown;
}

interface Found {
  start: { line: number; offset: number };
  end: { line: number; offset: number };
  text: string;
  code: number;
  category: string;
}

let absentSince: number | undefined;
let hasNewFiles = false;

export function isRunnable(): boolean {
  const isSet = (setting: string, value: unknown) =>
    ["typescript", "js/ts"].some((section) => vscode.workspace.getConfiguration(section).get(setting) === value);
  const isReplaced = isSet("experimental.useTsgo", true) || isSet("tsserver.useSyntaxServer", "always");
  return !isReplaced && !!vscode.extensions.getExtension("vscode.typescript-language-features");
}

export function serves(document: vscode.TextDocument): boolean {
  return LANGUAGES.includes(document.languageId) && isRunnable();
}

/** The server retries a failed import on a timer of its own, and until then answers as if a new file were not there. */
export function noteCreated({ path }: vscode.Uri): void {
  hasNewFiles ||= /\.([cm]?[jt]s|[jt]sx)$/.test(path) && isActive();
}

/** Returns once the semantic server answers about the document, which it does after loading its project. */
export async function confirmLoaded(document: vscode.TextDocument, token: CancellationToken): Promise<void> {
  const answers = async () => {
    const type = (await request("quickinfo", document, { line: 1, offset: 1 }))?.type;
    return type === "response" || type === "noContent";
  };
  if (hasNewFiles) {
    hasNewFiles = false;
    await reloadProjects();
  }
  absentSince ??= Date.now();
  if (!(await until(absentSince + START_MS, token, answers))) throw unserved("has no TypeScript server running");
  absentSince = undefined;
}

export async function diagnostics(document: vscode.TextDocument): Promise<lsp.Diagnostic[]> {
  const found: Found[] = [];
  for (const command of ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"]) {
    const response = await request(command, document);
    if (response?.type !== "response") throw unserved(`got no report on ${fileName(document.uri)} from TypeScript`);
    found.push(...(response.body as Found[]));
  }
  expectErrors(document, found.filter(({ category }) => category === "error").length);
  const position = ({ line, offset }: Found["start"]) => ({ line: line - 1, character: offset - 1 });
  return found.map(({ start, end, text, code, category }) => ({
    range: { start: position(start), end: position(end) },
    severity: category === "error" ? 1 : category === "warning" ? 2 : 4,
    code,
    message: text,
  }));
}

export async function restart(): Promise<void> {
  absentSince = undefined;
  if (isActive()) await vscode.commands.executeCommand("typescript.restartTsServer");
}

function isActive(): boolean {
  return !!vscode.extensions.getExtension("vscode.typescript-language-features")?.isActive;
}

/** Undefined when it failed. */
async function request(command: string, { uri }: vscode.TextDocument, more = {}): Promise<Response | undefined> {
  const args = [command, { file: uri, ...more }, SEMANTIC_SERVER];
  return vscode.commands
    .executeCommand<Response>("typescript.tsserverRequest", ...args)
    .then(undefined, () => undefined);
}
