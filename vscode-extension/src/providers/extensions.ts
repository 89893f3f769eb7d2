// Waits for a language extension that gives no sign of being ready. Until it is, VS Code answers with nothing.
import * as vscode from "vscode";
import type { CancellationToken } from "vscode-jsonrpc/node";
import { pause, until, unserved } from "./waiting";

/** After this, a language that has never answered is asked without waiting. */
const START_MS = 8_000;
const EMPTY_MS = 4_000;

/** For this long after its first answer, a language is asked again until its answer stops growing. */
const LOADING_MS = 60_000;
const ASK_AGAIN_MS = 500;

/** When each language first had no answer, and when it first had one. */
const silentSince = new Map<string, number>();
const answeringSince = new Map<string, number>();

/** Believes an empty answer only from a language that has given some other, or that gives the file's symbols. */
export async function onceStarted<Found>(
  { uri, languageId }: vscode.TextDocument,
  token: CancellationToken,
  ask: () => Promise<Found[]>,
): Promise<Found[]> {
  let found: Found[] = [];
  const symbols = () =>
    vscode.commands.executeCommand<unknown[] | undefined>("vscode.executeDocumentSymbolProvider", uri);
  const isBelieved = async () => {
    const hasStarted = answeringSince.has(languageId) || !!(await symbols())?.length;
    found = await ask();
    return hasStarted || found.length > 0;
  };
  if (!(await isBelieved())) {
    const since = silentSince.get(languageId) ?? Date.now();
    silentSince.set(languageId, since);
    if (!(await until(since + START_MS, token, isBelieved)))
      throw unserved(`has no extension that answers for ${languageId}`);
  }
  answeringSince.set(languageId, answeringSince.get(languageId) ?? Date.now());
  return found;
}

/** A true list of references holds at least the declaration. */
export async function settledReferences<Found>(
  { languageId }: vscode.TextDocument,
  token: CancellationToken,
  ask: () => Promise<Found[]>,
): Promise<Found[]> {
  let found = await ask();
  const hasAny = async () => found.length > 0 || (found = await ask()).length > 0;
  if (!(await until(Date.now() + EMPTY_MS, token, hasAny)))
    throw unserved(`got no references from its extension for ${languageId}`);
  while (Date.now() < (answeringSince.get(languageId) ?? 0) + LOADING_MS) {
    await pause(ASK_AGAIN_MS, token);
    const again = await ask();
    if (again.length <= found.length) break;
    found = again;
  }
  return found;
}
