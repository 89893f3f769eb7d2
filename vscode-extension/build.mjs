// Bundles the extension, writes its .vsix and prints that path last.
// Usage: build.mjs OUTDIR TARGET [BINARY]. The target `web` takes no binary.
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const [folder, target, binary] = process.argv.slice(2);
const here = (...parts) => join(import.meta.dirname, ...parts);
const read = (...parts) => readFileSync(here(...parts), "utf8");
const isWeb = target === "web";

function manifest() {
  const { scripts, devDependencies, prettier, main, browser, extensionKind, ...shipped } = JSON.parse(
    read("package.json"),
  );
  const version = /\[workspace\.package\][^[]*?\bversion = "(.+)"/.exec(read("..", "Cargo.toml"))[1];
  return { ...shipped, version, ...(isWeb ? { browser } : { main, extensionKind }) };
}

/** The licences of Pillion and of the packages in the bundle. */
function licences({ inputs }) {
  const packages = new Set(Object.keys(inputs).flatMap((file) => /node_modules\/([^/]+)/.exec(file)?.[1] ?? []));
  const bundled = [...packages].map((name) => `${name}\n\n${read("node_modules", name, "License.txt")}`);
  const own = [
    "Pillion is under either of these two licences.",
    read("..", "LICENSE-MIT"),
    read("..", "LICENSE-APACHE"),
  ];
  return [...own, ...bundled].join("\n\n---\n\n");
}

/** esbuild would copy all of VS Code's API for each module that imports it as a namespace, which slows activation. */
const sharedApi = {
  name: "shared-api",
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      loader: "ts",
      contents: readFileSync(path, "utf8").replace('* as vscode from "vscode"', 'vscode = require("vscode")'),
    })),
};

const stage = mkdtempSync(join(tmpdir(), "pillion-vsix-"));
try {
  const entry = isWeb ? "web" : "desktop";
  const { metafile } = await build({
    absWorkingDir: here(),
    entryPoints: [`src/${entry}.ts`],
    outfile: join(stage, "dist", `${entry}.js`),
    platform: isWeb ? "browser" : "node",
    alias: { "pillion-engine": "./engine/target/bound/engine.js" },
    external: ["vscode"],
    plugins: [sharedApi],
    format: "cjs",
    target: "es2023",
    bundle: true,
    minify: true,
    metafile: true,
  });
  const [from, to] = isWeb
    ? [here("engine/target/bound/engine_bg.wasm"), "dist/engine.wasm"]
    : [binary, target.startsWith("win32") ? "bin/pillion.exe" : "bin/pillion"];
  cpSync(from, join(stage, to), { dereference: true });
  chmodSync(join(stage, to), isWeb ? 0o644 : 0o755);
  for (const name of ["media", "README.md"]) cpSync(here(name), join(stage, name), { recursive: true });
  const shipped = manifest();
  writeFileSync(join(stage, "package.json"), JSON.stringify(shipped, null, 2));
  writeFileSync(join(stage, "LICENSE.txt"), licences(metafile));
  writeFileSync(join(stage, ".vscodeignore"), "");

  mkdirSync(folder, { recursive: true });
  const packagePath = resolve(folder, `pillion-${shipped.version}-${target}.vsix`);
  await createVSIX({ cwd: stage, packagePath, target, dependencies: false, allowMissingRepository: true });
  console.log(packagePath);
} finally {
  rmSync(stage, { recursive: true, force: true });
}
