// Which languages this window can answer for. VS Code does not list its providers, so manifests stand in for that.
import * as vscode from "vscode";
import { type Offer, SOURCE } from "../protocol";
import * as typescript from "./typescript";

interface Manifest {
  main?: string;
  categories?: string[];
  activationEvents?: string[];
  contributes?: { languages?: { id: string; extensions?: string[] }[] };
}

const PYLANCE = "ms-python.vscode-pylance";

export function offer(folders: vscode.Uri[]): Offer {
  const proven = typescript.isRunnable() ? typescript.LANGUAGES : [];
  const served = new Set([...proven, ...vscode.extensions.all.flatMap(languagesServedBy)]);
  const mayRelay = vscode.workspace.getConfiguration("pillion").get("relayPylance") === true;
  if (vscode.extensions.getExtension(PYLANCE) && !mayRelay) served.delete("python");
  return {
    name: SOURCE,
    folders: folders.map(String),
    extensions: extensionsOf([...served]),
    proven: extensionsOf(proven),
  };
}

function languagesServedBy(extension: vscode.Extension<unknown>): string[] {
  const { main, categories, activationEvents = [], contributes } = extension.packageJSON as Manifest;
  // The other built-in ones serve data and markup.
  if (!main || !categories?.includes("Programming Languages") || extension.id.startsWith("vscode.")) return [];
  const activating = activationEvents.flatMap((event) => /^onLanguage:(.+)/.exec(event)?.[1] ?? []);
  return [...activating, ...(contributes?.languages ?? []).map(({ id }) => id)];
}

function extensionsOf(languages: string[]): string[] {
  const declared = vscode.extensions.all.flatMap(
    ({ packageJSON }) => (packageJSON as Manifest).contributes?.languages ?? [],
  );
  const extensions = declared.filter(({ id }) => languages.includes(id)).flatMap(({ extensions = [] }) => extensions);
  return [...new Set(extensions.map((extension) => extension.replace(/^\./, "")))];
}
