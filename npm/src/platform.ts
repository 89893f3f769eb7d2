// Finds the package that holds the binary and the addon for this machine.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64", "win32-arm64"] as const;

export type Platform = (typeof PLATFORMS)[number];

export const ADDON = "pillion.node";

const FROM_SOURCE = "Build it from a checkout with `cargo install --locked --path .`.";

export function packageName(platform: string): string {
  return `@pillion/${platform}`;
}

export function programName(platform: string): string {
  return platform.startsWith("win32") ? "pillion.exe" : "pillion";
}

/** Throws an error that says what to do when they are not there. */
export function locate(): { program: string; addon: string } {
  const platform = `${process.platform}-${process.arch}`;
  if (!PLATFORMS.some((known) => known === platform)) {
    throw new Error(`Pillion has no binary for ${platform}, only for ${PLATFORMS.join(", ")}. ${FROM_SOURCE}`);
  }
  const [name, version] = [packageName(platform), versionIn(join(__dirname, "..", "package.json"))];
  const remedy = `Install Pillion again with optional dependencies, or together with pillion-${platform}-${version}.tgz.`;
  let manifest: string;
  try {
    manifest = require.resolve(`${name}/package.json`);
  } catch {
    if (process.platform === "linux" && existsSync("/etc/alpine-release")) {
      throw new Error(`Pillion's Linux binary needs glibc, and Alpine has musl. ${FROM_SOURCE}`);
    }
    throw new Error(
      `${name}, the package with Pillion's binary for this machine, is not installed. npm leaves it out with ` +
        `--omit=optional, and when node_modules or the lock file comes from another platform. ${remedy}`,
    );
  }
  if (versionIn(manifest) !== version) {
    throw new Error(`${name} is ${versionIn(manifest)}, but pillion is ${version}. ${remedy}`);
  }
  return { program: join(dirname(manifest), "bin", programName(platform)), addon: join(dirname(manifest), ADDON) };
}

function versionIn(manifest: string): string {
  return (JSON.parse(readFileSync(manifest, "utf8")) as { version: string }).version;
}
