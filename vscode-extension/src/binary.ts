// Finds and runs the pillion binary, and keeps a copy of it where an update or removal of the extension leaves it.
import { execFile } from "node:child_process";
import * as fs from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export const EXE = process.platform === "win32" ? ".exe" : "";

export interface Output {
  succeeded: boolean;
  stdout: string;
  stderr: string;
}

export class Binary {
  /** The lasting copy. Editors built on VS Code update apart, so each has a folder. */
  readonly lasting = path.join(dataHome(), "pillion", "editors", vscode.env.uriScheme, `pillion${EXE}`);
  private readonly bundled: string;
  private copying: Promise<unknown> = Promise.resolve();

  constructor(context: vscode.ExtensionContext) {
    this.bundled = context.asAbsolutePath(path.join("bin", `pillion${EXE}`));
  }

  get path(): string {
    const chosen = vscode.workspace.getConfiguration("pillion").get<string>("path")?.trim();
    return chosen ? chosen.replace(/^~(?=[/\\])/, homedir) : this.bundled;
  }

  /** What to do when the binary does not work. */
  get remedy(): string {
    return this.path === this.bundled
      ? "Reinstall the extension for this platform, or name a binary in the setting pillion.path."
      : "Correct or clear the setting pillion.path.";
  }

  async run(args: string[], cwd?: string): Promise<Output> {
    // A relative path would name a program in the repository.
    if (!path.isAbsolute(this.path)) throw new Error("its path is not absolute");
    try {
      return await run(this.path, args, cwd);
    } catch (error) {
      // Some ways of installing an extension lose the mode.
      if ((error as NodeJS.ErrnoException).code !== "EACCES" || this.path !== this.bundled) throw error;
      await fs.chmod(this.bundled, 0o755);
      return run(this.path, args, cwd);
    }
  }

  /** Brings the lasting copy up to date, and gives its path. */
  async keep(): Promise<string> {
    const copying = this.copying.then(() => this.copy());
    this.copying = copying.catch(() => undefined);
    await copying;
    return this.lasting;
  }

  /** Updates the lasting copy if something has needed one. */
  async refreshKept(): Promise<void> {
    if (await fs.stat(this.lasting).catch(() => undefined)) await this.keep();
  }

  private async copy(): Promise<void> {
    const [source, kept] = await Promise.all([fs.stat(this.path), fs.stat(this.lasting).catch(() => undefined)]);
    if (kept?.size === source.size && Math.abs(kept.mtimeMs - source.mtimeMs) < 2) return;
    await replaceProgram(this.lasting, async (fresh) => {
      await fs.copyFile(this.path, fresh);
      await fs.chmod(fresh, 0o755);
      await fs.utimes(fresh, source.atime, source.mtime);
    });
  }
}

/** Rejects only when the program could not be run or was killed. */
export function run(program: string, args: string[], cwd?: string): Promise<Output> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { cwd, windowsHide: true, maxBuffer: 64 << 20 }, (error, stdout, stderr) => {
      const failure: Error | null = typeof error?.code === "number" ? null : error;
      if (failure) reject(failure);
      else resolve({ succeeded: !error, stdout, stderr });
    });
    child.stdin?.end();
  });
}

/** Puts the file that `make` writes in the place of a program, which may be running. */
export async function replaceProgram(program: string, make: (fresh: string) => Promise<void>): Promise<void> {
  const [fresh, old] = [`${program}.${process.pid}.new`, `${program}.old`];
  await fs.mkdir(path.dirname(program), { recursive: true });
  try {
    await make(fresh);
    // Windows lets a running program be moved, but not replaced.
    if (EXE) await fs.rename(program, old).catch(() => undefined);
    await fs.rename(fresh, program);
  } finally {
    await Promise.allSettled([fresh, old].map((file) => fs.rm(file)));
  }
}

function dataHome(): string {
  if (process.platform === "win32") return process.env.LOCALAPPDATA ?? path.join(homedir(), "AppData", "Local");
  if (process.platform === "darwin") return path.join(homedir(), "Library", "Application Support");
  return process.env.XDG_DATA_HOME || path.join(homedir(), ".local", "share");
}
