// Waits for a language extension that gives no sign of being ready. Until it is, VS Code answers with nothing.
import * as vscode from "vscode";
import type { CancellationToken } from "vscode-jsonrpc/node";
import { pause, until, unserved } from "./waiting";

/** After this, a language that has never answered is probed without waiting. */
const START_MS = 8_000;
const EMPTY_MS = 4_000;

/** For this long after its first answer, a language is asked again until its answer stops growing. */
const LOADING_MS = 60_000;
const ASK_AGAIN_MS = 500;

const languages = new Map<string, { asked: number; answered?: number }>();

export async function confirmStarted(
  { uri, languageId }: vscode.TextDocument,
  token: CancellationToken,
): Promise<void> {
  const language = languages.get(languageId) ?? { asked: Date.now() };
  languages.set(languageId, language);
  const hasSymbols = async () =>
    !!(await vscode.commands.executeCommand<unknown[] | undefined>("vscode.executeDocumentSymbolProvider", uri))
      ?.length;
  if (!language.answered && !(await until(language.asked + START_MS, token, hasSymbols))) {
    throw unserved(`has no extension that answers for ${languageId}`);
  }
  language.answered ??= Date.now();
}

/** A true list of references holds at least the declaration. */
export async function settledReferences<Found>(
  { languageId }: vscode.TextDocument,
  token: CancellationToken,
  ask: () => Promise<Found[]>,
): Promise<Found[]> {
  let found: Found[] = [];
  if (!(await until(Date.now() + EMPTY_MS, token, async () => (found = await ask()).length > 0))) {
    throw unserved(`got no references from its extension for ${languageId}`);
  }
  const loadedBy = (languages.get(languageId)?.answered ?? 0) + LOADING_MS;
  while (Date.now() < loadedBy) {
    await pause(ASK_AGAIN_MS, token);
    const again = await ask();
    if (again.length <= found.length) break;
    found = again;
  }
  return found;
}
