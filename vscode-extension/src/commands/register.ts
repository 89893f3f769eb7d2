// Registers a command whose failure is one plain message.
import * as vscode from "vscode";
import { plain, reasonOf } from "../words";

export function command<Args extends unknown[]>(name: string, run: (...args: Args) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`pillion.${name}`, async (...args: Args) => {
    try {
      await run(...args);
    } catch (error) {
      void vscode.window.showErrorMessage(plain(`Pillion: ${reasonOf(error)}`));
    }
  });
}

/** For a button in a view's row. While the view is redrawn, VS Code passes nothing in the row's place. */
export function rowCommand<Args extends unknown[]>(name: string, run: (...args: Args) => unknown): vscode.Disposable {
  return command(name, (...args: Args) => {
    if (args.length > 0 && !args[0]) throw new Error("The list has just changed. Press the button again.");
    return run(...args);
  });
}

/** Shows a notification without waiting for it, and runs the command behind the button that is pressed. */
export function inform(message: string, buttons: Record<string, [command: string, ...args: unknown[]]> = {}): void {
  void vscode.window.showInformationMessage(plain(message), ...Object.keys(buttons)).then((choice) => {
    const chosen = choice && buttons[choice];
    return chosen && vscode.commands.executeCommand(...chosen);
  });
}
