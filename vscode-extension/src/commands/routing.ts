// Points other extensions at stand-ins for their language servers, and back. A stand-in is the lasting copy of the
// binary under the server's name; lsp-proxy/src/shim/stand_in.rs reads the record beside it.
import * as fs from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { EXE, replaceProgram, run } from "../binary";
import type { Worktrees } from "../worktrees";
import { command, inform } from "./register";

interface Route {
  server: string;
  extension: string;
  setting: string;
  /** The member of the setting, where that is an object. */
  member?: string;
  /** The server inside the extension. */
  bundled?: string;
}

const ROUTES: Route[] = [
  {
    server: "rust-analyzer",
    extension: "rust-lang.rust-analyzer",
    setting: "rust-analyzer.server.path",
    bundled: `server/rust-analyzer${EXE}`,
  },
  { server: "gopls", extension: "golang.go", setting: "go.alternateTools", member: "gopls" },
  { server: "clangd", extension: "llvm-vs-code-extensions.vscode-clangd", setting: "clangd.path" },
  { server: "metals", extension: "scalameta.metals", setting: "metals.customServerLauncher" },
];

interface StandInRecord {
  version: 1;
  server: string;
  /** The setting as it was, to put back. */
  previous?: string;
  program?: string;
  bundled?: { extensions: string; prefix: string; file: string };
}

type Setting = string | Record<string, string | undefined> | null | undefined;

const WAS_OFFERED = "routingOffered.1";
const RELOAD = { "Reload Window": ["workbench.action.reloadWindow"] } satisfies Record<string, [string]>;

export function registerRouting(worktrees: Worktrees, context: vscode.ExtensionContext): vscode.Disposable[] {
  const { binary } = worktrees;
  const standIn = ({ server }: Route) => path.join(path.dirname(binary.lasting), server + EXE);
  const recordFile = ({ server }: Route) => path.join(path.dirname(binary.lasting), `${server}.stand-in.json`);
  const isRouted = (route: Route) => read(route).user === standIn(route);
  const installed = () => ROUTES.filter(({ extension }) => vscode.extensions.getExtension(extension));

  /** Gives a sentence on what came of it. */
  async function routeOne(route: Route): Promise<string> {
    const { server, setting } = route;
    const { user, workspace } = read(route);
    if (!isRouted(route)) await fs.writeFile(recordFile(route), JSON.stringify(recordOf(route, user), null, 2));
    // A hard link takes no room, and outlives the copy that it was made from.
    await replaceProgram(standIn(route), (fresh) =>
      fs.link(binary.lasting, fresh).catch(() => fs.copyFile(binary.lasting, fresh)),
    );
    const { succeeded, stderr } = await run(standIn(route), ["--pillion-locate"]);
    if (!succeeded) return `${server} is not shared: ${stderr.replace(/^pillion: /, "").trim()}`;
    await write(route, standIn(route));
    return workspace
      ? `${server} is shared, except here, where the workspace sets ${setting}.`
      : `${server} is shared.`;
  }

  async function routeAll(): Promise<void> {
    if (!vscode.workspace.isTrusted) throw new Error("Trust this workspace first.");
    if (installed().length === 0) {
      return inform(
        "None of the extensions for rust-analyzer, Go, clangd and Metals is installed. Other languages need no set-up.",
      );
    }
    await context.globalState.update(WAS_OFFERED, true);
    await binary.keep();
    const outcomes: string[] = [];
    for (const route of installed()) outcomes.push(await routeOne(route));
    inform(outcomes.join(" "), installed().some(isRouted) ? RELOAD : {});
  }

  /** The stand-ins stay, since another profile may use them. */
  async function unrouteAll(): Promise<void> {
    const routed = installed().filter(isRouted);
    for (const route of routed) {
      const record = await fs
        .readFile(recordFile(route), "utf8")
        .then((text) => JSON.parse(text) as StandInRecord)
        .catch(() => undefined);
      await write(route, record?.previous);
    }
    if (routed.length === 0) inform("No extension's language server is shared.");
    else inform(`The settings for ${names(routed)} are as they were.`, RELOAD);
  }

  async function offerOnce(): Promise<void> {
    if (worktrees.state !== "running" || context.globalState.get(WAS_OFFERED)) return;
    const unrouted = installed().filter((route) => !isRouted(route));
    if (unrouted.length === 0) return;
    const remembered = context.globalState.update(WAS_OFFERED, true);
    inform(
      `Share ${names(unrouted)} with your agents, so that no second server starts? This changes your user settings, and can be undone.`,
      {
        Share: ["pillion.routeServers"],
      },
    );
    await remembered;
  }

  return [
    command("routeServers", routeAll),
    command("unrouteServers", unrouteAll),
    worktrees.onDidChange(offerOnce),
    vscode.extensions.onDidChange(offerOnce),
  ];
}

function names(routes: Route[]): string {
  return new Intl.ListFormat("en").format(routes.map(({ server }) => server));
}

function recordOf({ server, extension, bundled: file }: Route, previous: string | undefined): StandInRecord {
  const home = process.env.HOME ?? process.env.USERPROFILE ?? "~";
  const program = previous?.replace(/^(~|\$\{userHome\})(?=[/\\])/, () => home);
  const folder = vscode.extensions.getExtension(extension)?.extensionPath;
  const bundled = file && folder ? { extensions: path.dirname(folder), prefix: `${extension}-`, file } : undefined;
  return { version: 1, server, previous, program, bundled };
}

function read({ setting, member }: Route): { user?: string; workspace?: string } {
  const values = vscode.workspace.getConfiguration().inspect<Setting>(setting);
  const program = (value: Setting) => (typeof value === "string" ? value : member && value?.[member]) || undefined;
  return { user: program(values?.globalValue), workspace: program(values?.workspaceValue) };
}

/** Only ever the user's own settings, which no repository holds. */
async function write({ setting, member }: Route, program: string | undefined): Promise<void> {
  const configuration = vscode.workspace.getConfiguration();
  let value: Setting = program;
  if (member) {
    const members = { ...configuration.inspect<Record<string, string>>(setting)?.globalValue, [member]: program };
    value = Object.values(members).some((each) => each !== undefined) ? members : undefined;
  }
  await configuration.update(setting, value, vscode.ConfigurationTarget.Global);
}
