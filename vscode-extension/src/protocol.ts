// What the daemon sends an editor beyond LSP. The Rust side is in lsp-proxy: editor_provider.rs and own-server.
import * as vscode from "vscode";

export interface Overview {
  servers: Server[];
  agents: string[];
  indexedPercent: number | null;
}

export interface Server {
  name: string;
  /** Null for an editor's own providers, and while no process runs. */
  pid: number | null;
  state: string;
  command: string[];
  editorNames: string[];
}

/** A transaction or a checkpoint. */
export interface Entry {
  id: string;
  revision: number;
  title: string;
  author: Author;
  time: number;
  /** The checkpoint that began its turn. */
  turn: string | null;
  isTurn: boolean;
  /** Null for a checkpoint. */
  files: Files | null;
}

export interface Author {
  kind: "agent" | "person" | "editor" | "outside";
  name?: string;
}

/** A file's hunks that await review. With none, the file has left the review. */
export interface Pending {
  path: string;
  /** Of the document that the hunks are placed in, if the file is open. */
  version: number | null;
  created: boolean;
  deleted: boolean;
  hunks: Hunk[];
}

export interface Hunk {
  id: string;
  /** From 1. Where lines were only removed, the one that follows them. */
  line: number;
  added: number;
  removed: number;
  author: Author;
  revision: number;
  cause: string;
  turn: { id: string; prompt: string } | null;
  symbol: string | null;
  old: string;
  new: string;
}

export interface Files {
  listed: [path: string, status: FileStatus][];
  total: number;
}

export type FileStatus = "added" | "modified" | "deleted";

export interface Reply<Data> {
  text: string;
  data: Data & { error?: { kind: string; message: string } };
}

/** What this window can answer for. */
export interface Offer {
  name: string;
  folders: string[];
  extensions: string[];
  proven: string[];
}

/** The source that replies name. */
export const SOURCE = "vscode";

/** How this window names itself to the daemon. */
export const EDITOR = vscode.env.appName.replace("Visual Studio Code", "VS Code");

/** Asking again later may work. The message goes on from the source's name. */
export const NOT_READY = 7001;

/** A server process should be asked in this window's place. */
export const UNSERVED = 7002;
