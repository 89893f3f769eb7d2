// Turns built binaries into every package of a release. scripts/package builds them and runs this.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { ADDON, PLATFORMS, type Platform, programName } from "../src/platform";
import * as manifests from "./manifests";

const CHECKOUT = resolve(__dirname, "../../..");
const CHECKSUMS = "SHA256SUMS";

/** What an earlier run wrote. The folder may hold other files, and they stay. */
const OWN_FILE = /^(pillion-.*\.(tgz|tar\.gz|mcpb|vsix)|SHA256SUMS|server\.json|install\.(sh|ps1)|Dockerfile)$/;

/** VS Code's names for the platforms are Node's. */
const EXTENSION_SCRIPT = join(CHECKOUT, "scripts/package-extension");

type Contents = Record<string, string | object>;

class Packer {
  readonly #release: manifests.Release;
  readonly #out: string;
  readonly #staging: string;
  readonly #bundles: manifests.Bundle[] = [];

  constructor(release: manifests.Release, out: string, staging: string) {
    [this.#release, this.#out, this.#staging] = [release, out, staging];
  }

  launcher(): void {
    const lib = join(__dirname, "../src");
    const readme = join(CHECKOUT, "README.md");
    this.#npmPack(this.#stage("npm", { "package.json": manifests.launcherPackage(this.#release), lib, "README.md": readme }));
  }

  platform(platform: Platform, built: string): void {
    const [name, release] = [programName(platform), this.#release];
    const [program, stem] = [join(built, name), `pillion-${release.version}-${platform}`];
    const manifest = manifests.platformPackage(release, platform);
    this.#npmPack(this.#stage(platform, { "package.json": manifest, [`bin/${name}`]: program, [ADDON]: join(built, ADDON) }));

    this.#stage(stem, { [name]: program, "README.md": join(CHECKOUT, "README.md"), docs: join(CHECKOUT, "docs") });
    run("tar", ["-czf", join(this.#out, `${stem}.tar.gz`), "-C", this.#staging, stem]);

    const file = `${stem}.mcpb`;
    const contents = { "manifest.json": manifests.bundleManifest(release, platform), [`server/${name}`]: program };
    run(join(CHECKOUT, "npm/node_modules/.bin/mcpb"), ["pack", this.#stage(file, contents), join(this.#out, file)]);
    this.#bundles.push({ file, sha256: this.#sha256(file) });
  }

  /** The files that describe or install the others, so they come last. */
  finish(): void {
    const filled = (template: string): string =>
      fs
        .readFileSync(join(CHECKOUT, "packaging", template), "utf8")
        .replaceAll("@VERSION@", this.#release.version)
        .replaceAll("@DOWNLOAD_URL@", manifests.downloadUrl(this.#release) ?? "");
    for (const script of ["install.sh", "install.ps1"]) {
      fs.writeFileSync(join(this.#out, script), filled(script), { mode: 0o755 });
    }
    const dockerfile = fs.readFileSync(join(CHECKOUT, "Dockerfile"), "utf8");
    fs.writeFileSync(join(this.#out, "Dockerfile"), dockerfile.replace("ARG BINARY=source", "ARG BINARY=archive"));
    writeJson(join(this.#out, "server.json"), manifests.registryEntry(this.#release, this.#bundles));
    const lines = ownFiles(this.#out).map((file) => `${this.#sha256(file)}  ${file}\n`);
    fs.writeFileSync(join(this.#out, CHECKSUMS), lines.join(""));
  }

  /** Makes a folder with the licences and `contents`, where text is a path to copy and an object is JSON. */
  #stage(name: string, contents: Contents): string {
    const folder = join(this.#staging, name);
    const licences = ["LICENSE-MIT", "LICENSE-APACHE"].map((file): [string, string] => [file, join(CHECKOUT, file)]);
    for (const [path, content] of [...Object.entries(contents), ...licences]) {
      const target = join(folder, path);
      fs.mkdirSync(dirname(target), { recursive: true });
      if (typeof content === "string") fs.cpSync(content, target, { recursive: true, dereference: true });
      else writeJson(target, content);
      // A build's upload and download lose the mode.
      if (/(^|\/)pillion(\.exe)?$/.test(path)) fs.chmodSync(target, 0o755);
    }
    return folder;
  }

  #npmPack(folder: string): void {
    run("npm", ["pack", "--offline", "--silent", "--pack-destination", this.#out, folder]);
  }

  #sha256(file: string): string {
    return createHash("sha256").update(fs.readFileSync(join(this.#out, file))).digest("hex");
  }
}

function main(): void {
  const text = { type: "string" } as const;
  const flag = { type: "boolean", default: false } as const;
  const options = { prebuilt: text, out: text, repository: text, "on-npm": flag, "no-extension": flag };
  const { values } = parseArgs({ options });
  const [prebuilt, out] = [resolve(values.prebuilt ?? "."), resolve(values.out ?? "dist")];
  if (values.repository !== undefined && !/^[A-Za-z0-9-]+\/[\w.-]+$/.test(values.repository)) {
    throw new Error(`--repository takes OWNER/NAME, not ${values.repository}.`);
  }
  if ([CHECKOUT, join(CHECKOUT, "packaging")].includes(out)) {
    throw new Error(`${out} holds sources that the packages would replace. Name another folder with --out.`);
  }
  const release = { ...cargoFields(), repository: values.repository, isOnNpm: values["on-npm"] };
  const platforms = builtPlatforms(prebuilt, release.version);

  fs.mkdirSync(out, { recursive: true });
  ownFiles(out).forEach((file) => fs.rmSync(join(out, file)));
  const staging = fs.mkdtempSync(join(tmpdir(), "pillion-package-"));
  try {
    const packer = new Packer(release, out, staging);
    packer.launcher();
    for (const platform of platforms) {
      packer.platform(platform, join(prebuilt, platform));
      if (!values["no-extension"]) run(EXTENSION_SCRIPT, [join(prebuilt, platform, programName(platform)), out, platform]);
    }
    packer.finish();
  } finally {
    fs.rmSync(staging, { recursive: true });
  }
  ownFiles(out).forEach((file) => console.log(join(out, file)));
}

/** Cargo.toml holds the one version number. */
function cargoFields(): Pick<manifests.Release, "version" | "license" | "description"> {
  const output = run("cargo", ["metadata", "--no-deps", "--offline", "--format-version", "1"]);
  const { packages } = JSON.parse(output) as { packages: (manifests.Release & { name: string })[] };
  const root = packages.find(({ name }) => name === "pillion");
  if (!root) throw new Error("Cargo.toml has no package named pillion.");
  return { version: root.version, license: root.license, description: root.description };
}

function builtPlatforms(prebuilt: string, version: string): Platform[] {
  const platforms = PLATFORMS.filter((platform) => fs.existsSync(join(prebuilt, platform)));
  if (platforms.length === 0) throw new Error(`${prebuilt} has no folder named one of ${PLATFORMS.join(", ")}.`);
  for (const platform of platforms) {
    const program = join(prebuilt, platform, programName(platform));
    const missing = [program, join(prebuilt, platform, ADDON)].find((file) => !fs.existsSync(file));
    if (missing) throw new Error(`${missing} is missing. \`scripts/package --build-only\` on ${platform} makes it.`);
    if (platform !== `${process.platform}-${process.arch}`) continue;
    fs.chmodSync(program, 0o755);
    const built = run(program, ["--version"]).trim();
    if (built !== `pillion ${version}`) throw new Error(`${program} is ${built}, but Cargo.toml says ${version}. Build it again.`);
  }
  return platforms;
}

function ownFiles(out: string): string[] {
  return fs.readdirSync(out).filter((file) => OWN_FILE.test(file)).sort();
}

function writeJson(path: string, value: object): void {
  fs.writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`);
}

function run(program: string, args: string[]): string {
  // Without the variable, macOS's tar adds a `._` file beside each entry.
  const env = { ...process.env, COPYFILE_DISABLE: "1" };
  return execFileSync(program, args, { cwd: CHECKOUT, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
}

try {
  main();
} catch (error) {
  const printed = (error as { stdout?: string }).stdout ?? "";
  console.error(`${printed}error: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
