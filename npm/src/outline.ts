// The declarations of a text, read in this process with no daemon.

import { addon, expectText } from "./native";
import type { DeclarationKind } from "./tools";

export interface Declaration {
  name: string;
  /** With its owners: `Cart.total`. */
  qualified: string;
  kind: DeclarationKind;
  /** The header on one line. */
  signature: string;
  /** From 1, with decorators and without the doc comment. */
  startLine: number;
  endLine: number;
  /** How many declarations hold this one. */
  depth: number;
  exported: boolean;
  isTest: boolean;
}

export interface Outline {
  /** In source order, parents first. */
  declarations: Declaration[];
  /** `text fallback` when there is no grammar for the path, and declarations are guessed from keywords. */
  certainty: "structural" | "text fallback";
  /** The first few places that the grammar could not read. */
  errors: { line: number; message: string }[];
  /** Why declarations may be missing. */
  cut: string | null;
}

/** No file is read: `path` only chooses the language, and says whether this is a test file. */
export function outline(path: string, source: string): Outline {
  expectText(path, "outline's path");
  expectText(source, "outline's source");
  return JSON.parse(addon().outline(path, source)) as Outline;
}
