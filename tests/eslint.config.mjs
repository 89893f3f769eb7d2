import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "vscode-extension/", "npm/", "core/syntax/**/fixtures/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
];
