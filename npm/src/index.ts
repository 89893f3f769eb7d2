// Pillion's Node API. Node finds these names for `import` too, so one copy serves both kinds of module.

export { connect } from "./workspace";
export { outline } from "./outline";

export type { EventOptions, WorkspaceEvent } from "./events";
export type { Declaration, Outline } from "./outline";
export type { DeclarationKind, ToolArguments } from "./tools";
export type { CallOptions, ConnectOptions, Progress, Reply, ToolName, Workspace } from "./workspace";
