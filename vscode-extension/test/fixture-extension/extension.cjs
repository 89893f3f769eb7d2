// Finds Python names by their spelling. Like a real server it starts with nothing, and then with too little.
const vscode = require("vscode");

let referencesAsked = 0;

async function occurrences(document, position) {
  const word = new RegExp(`\\b${document.getText(document.getWordRangeAtPosition(position))}\\b`, "g");
  const files = await Promise.all(
    (await vscode.workspace.findFiles("**/*.py")).map((uri) => vscode.workspace.openTextDocument(uri)),
  );
  return files.flatMap((file) =>
    [...file.getText().matchAll(word)].map(
      ({ index }) => new vscode.Location(file.uri, file.getWordRangeAtPosition(file.positionAt(index))),
    ),
  );
}

exports.activate = () => {
  vscode.languages.registerReferenceProvider("python", {
    provideReferences: async (document, position) =>
      (await occurrences(document, position)).slice(0, referencesAsked++),
  });
  vscode.languages.registerImplementationProvider("python", { provideImplementation: () => [] });
  vscode.languages.registerRenameProvider("python", {
    // As Java's does for a class, it moves the file too.
    async provideRenameEdits(document, position, name) {
      const edit = new vscode.WorkspaceEdit();
      (await occurrences(document, position)).forEach(({ uri, range }) => edit.replace(uri, range, name));
      edit.renameFile(document.uri, vscode.Uri.joinPath(document.uri, `../${name}.py`));
      return edit;
    },
  });
};
