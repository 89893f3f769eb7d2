// The entry where processes can run. It wires the parts together, and starts the binary after activation has returned.
import * as vscode from "vscode";
import { Binary } from "./binary";
import { registerAgents } from "./commands/agents";
import { registerRevert } from "./commands/revert";
import { registerRouting } from "./commands/routing";
import { registerSupport } from "./commands/support";
import { registerTests } from "./commands/tests";
import { registerReviewCommands } from "./review/commands";
import { registerMarks } from "./review/marks";
import { registerReviewView } from "./review/view";
import { registerCoverage } from "./views/coverage";
import { registerDiffs } from "./views/diffs";
import { registerServers } from "./views/servers";
import { registerStatusBar } from "./views/status-bar";
import { registerTimeline } from "./views/timeline";
import { Worktrees } from "./worktrees";

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Pillion", { log: true });
  const worktrees = new Worktrees(new Binary(context), log);
  context.subscriptions.push(
    log,
    worktrees,
    ...registerStatusBar(worktrees),
    ...registerServers(worktrees),
    ...registerTimeline(worktrees),
    ...registerDiffs(worktrees),
    ...registerMarks(worktrees, context),
    ...registerReviewView(worktrees),
    ...registerReviewCommands(worktrees),
    ...registerCoverage(worktrees),
    ...registerRevert(worktrees),
    ...registerTests(worktrees),
    ...registerAgents(worktrees, context),
    ...registerRouting(worktrees, context),
    ...registerSupport(worktrees),
  );
  setTimeout(() => void worktrees.refresh());
}
