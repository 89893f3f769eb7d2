// A private copy of a checkout, with its installed dependencies and a repository of its own.
import { cpSync, existsSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { run, stdoutOf } from "./process.mjs";

const names = (listing) => listing.split("\0").filter(Boolean);

export class Copy {
  static async of(checkout, scratch) {
    const copy = new Copy(join(scratch, "copy", basename(checkout)), scratch);
    // A `.git` file leads back to the user's repository, and a Cargo or Maven `target` is large and made again.
    const isBuilt = (path) => basename(path) === "target" && ["Cargo.toml", "pom.xml"].some((it) => existsSync(join(path, "..", it)));
    cpSync(checkout, copy.root, { recursive: true, verbatimSymlinks: true, filter: (path) => basename(path) !== ".git" && !isBuilt(path) });
    await copy.git(["init", "--quiet"]);
    const excludes = join(".git", "info", "exclude");
    if (existsSync(join(checkout, excludes))) cpSync(join(checkout, excludes), join(copy.root, excludes));
    await copy.git(["add", "--all"]);
    // Tracked files that match an ignore rule stay tracked. A folder outside any repository has none.
    const hidden = await run("git", ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"], { cwd: checkout });
    await copy.git(["update-index", "--add", "--remove", "-z", "--stdin"], { input: hidden.stdout });
    await copy.git(["-c", "user.name=sweep", "-c", "user.email=sweep@example.com", "commit", "--quiet", "--message", "Start"]);
    cpSync(join(copy.root, ".git", "index"), copy.index);
    return copy;
  }

  constructor(root, scratch) {
    this.root = root;
    // Snapshots go through an index of their own, so that Pillion sees nothing staged.
    this.index = join(scratch, "index");
  }

  git(args, { input, index } = {}) {
    // Inherited variables could name the user's repository, and their configuration could run hooks.
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
    const env = { ...Object.fromEntries(inherited), GIT_CONFIG_GLOBAL: "/dev/null", GIT_INDEX_FILE: index };
    return stdoutOf("git", args, { cwd: this.root, env, input });
  }

  async files() {
    return names(await this.git(["ls-files", "-z", "--cached", "--others", "--exclude-standard"])).filter((path) => this.has(path));
  }

  has(path) {
    return statSync(join(this.root, path), { throwIfNoEntry: false })?.isFile() === true;
  }

  read(path) {
    return readFileSync(join(this.root, path), "utf8");
  }

  /** An id of the present content of every file that is not ignored. */
  async snapshot() {
    await this.git(["add", "--all"], { index: this.index });
    return (await this.git(["write-tree"], { index: this.index })).trim();
  }

  async changedBetween(one, other) {
    return names(await this.git(["diff-tree", "-r", "-z", "--name-only", one, other]));
  }

  /** Goes from the latest snapshot to this one. */
  async restore(snapshot) {
    await this.git(["read-tree", "--reset", "-u", snapshot], { index: this.index });
  }
}
