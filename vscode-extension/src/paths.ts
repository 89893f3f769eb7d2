// Questions about where a file is.
import { realpathSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

export function isWithin(file: vscode.Uri, folder: vscode.Uri): boolean {
  const relative = path.relative(folder.fsPath, file.fsPath);
  return file.scheme === "file" && relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

export function withoutLinks(folder: vscode.Uri): vscode.Uri {
  try {
    return vscode.Uri.file(realpathSync(folder.fsPath));
  } catch {
    return folder;
  }
}

export function fileName(file: vscode.Uri): string {
  return path.posix.basename(file.path);
}
