// The status bar item: servers, agents and indexing.
import * as vscode from "vscode";
import { count } from "../words";
import type { Worktrees } from "../worktrees";

export function registerStatusBar(worktrees: Worktrees): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("pillion.status", vscode.StatusBarAlignment.Left);
  item.name = "Pillion";
  item.command = "workbench.view.extension.pillion";

  function update(): void {
    const overviews = worktrees.all.flatMap(({ overview }) => overview ?? []);
    const servers = overviews.flatMap(({ servers }) => servers);
    const agents = overviews.flatMap(({ agents }) => agents);
    const percents = overviews.flatMap(({ indexedPercent }) => indexedPercent ?? []);
    const isTroubled = worktrees.state === "failed" || servers.some(({ state }) => state.startsWith("failed"));
    const facts = [count(servers.length, "server"), count(agents.length, "agent")];
    if (percents.length > 0) facts.push(`indexing ${Math.min(...percents)}%`);
    const icon = isTroubled ? "warning" : percents.length > 0 ? "sync~spin" : "plug";
    item.text = `$(${icon}) Pillion: ${overviews.length > 0 ? facts.join(", ") : "not running"}`;
    item.tooltip = [
      ...servers.map(({ name, state }) => `${name}: ${state}`),
      `Agents: ${agents.join(", ") || "none connected"}`,
    ].join("\n");
    item.backgroundColor = isTroubled ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    if (worktrees.state === "running" || worktrees.state === "failed") item.show();
    else item.hide();
  }

  return [item, worktrees.onDidChange(update)];
}
