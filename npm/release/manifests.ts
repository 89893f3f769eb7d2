// What each kind of package says about itself.

import { PLATFORMS, type Platform, packageName, programName } from "../src/platform";

export interface Release {
  version: string;
  license: string;
  description: string;
  /** `OWNER/NAME` on GitHub, where the release's files will be. */
  repository: string | undefined;
  /** Whether the npm packages will be published. Otherwise nothing may point at their names. */
  isOnNpm: boolean;
}

export interface Bundle {
  file: string;
  sha256: string;
}

const KEYWORDS = ["mcp", "lsp", "language-server", "coding-agent"];
const ROOT_DESCRIPTION = "The project's folder";

export function downloadUrl({ repository, version }: Release): string | undefined {
  return repository && `https://github.com/${repository}/releases/download/v${version}`;
}

export function launcherPackage(release: Release): object {
  return {
    name: "pillion",
    ...npmFields(release),
    description: release.description,
    keywords: KEYWORDS,
    mcpName: serverName(release),
    bin: { pillion: "lib/launcher.js" },
    main: "lib/index.js",
    types: "lib/index.d.ts",
    exports: { ".": { types: "./lib/index.d.ts", default: "./lib/index.js" }, "./package.json": "./package.json" },
    optionalDependencies: Object.fromEntries(PLATFORMS.map((platform) => [packageName(platform), release.version])),
  };
}

export function platformPackage(release: Release, platform: Platform): object {
  const [os, cpu] = platform.split("-");
  return {
    name: packageName(platform),
    ...npmFields(release),
    description: `Pillion's binary and Node addon for ${platform}`,
    os: [os],
    cpu: [cpu],
    libc: os === "linux" ? ["glibc"] : undefined,
    // Yarn would otherwise keep the binary inside a zip file.
    preferUnplugged: true,
  };
}

export function bundleManifest(release: Release, platform: Platform): object {
  const program = `server/${programName(platform)}`;
  return {
    manifest_version: "0.3",
    name: "pillion",
    display_name: "Pillion",
    version: release.version,
    description: release.description,
    author: { name: "The Pillion project" },
    license: release.license,
    keywords: KEYWORDS,
    repository: gitRepository(release),
    server: {
      type: "binary",
      entry_point: program,
      mcp_config: { command: `\${__dirname}/${program}`, args: ["mcp", "--root", "${user_config.root}"] },
    },
    tools_generated: true,
    compatibility: { platforms: [platform.split("-")[0]] },
    user_config: { root: { type: "directory", title: "Project", description: ROOT_DESCRIPTION, required: true } },
  };
}

export function registryEntry(release: Release, bundles: Bundle[]): object {
  const { version, description, repository } = release;
  const [transport, folder] = [{ type: "stdio" }, downloadUrl(release)];
  const onNpm = {
    registryType: "npm",
    identifier: "pillion",
    version,
    transport,
    packageArguments: [{ type: "positional", value: "mcp" }],
    environmentVariables: [{ name: "PILLION_ROOT", description: ROOT_DESCRIPTION, format: "filepath" }],
  };
  const bundled = bundles.map(({ file, sha256 }) => {
    return { registryType: "mcpb", identifier: folder ? `${folder}/${file}` : file, version, fileSha256: sha256, transport };
  });
  return {
    $schema: "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
    name: serverName(release),
    title: "Pillion",
    description,
    version,
    repository: repository && { url: `https://github.com/${repository}`, source: "github" },
    packages: release.isOnNpm ? [onNpm, ...bundled] : bundled,
  };
}

function serverName({ repository }: Release): string {
  return repository ? `io.github.${repository.split("/")[0]}/pillion` : "local/pillion";
}

function npmFields(release: Release): object {
  const { version, license } = release;
  return { version, license, repository: gitRepository(release), engines: { node: ">=20" } };
}

function gitRepository({ repository }: Release): object | undefined {
  return repository ? { type: "git", url: `https://github.com/${repository}.git` } : undefined;
}
