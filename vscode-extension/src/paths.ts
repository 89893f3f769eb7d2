// Questions about where a file is.
import * as path from "node:path";
import type * as vscode from "vscode";

export function isWithin(file: vscode.Uri, folder: vscode.Uri): boolean {
  const relative = path.relative(folder.fsPath, file.fsPath);
  return file.scheme === "file" && relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

export function fileName(file: vscode.Uri): string {
  return path.posix.basename(file.path);
}
