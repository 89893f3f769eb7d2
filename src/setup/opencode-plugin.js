// Written by `pillion init`, and deleted by `pillion remove`. It does nothing where Pillion is not installed.
import { execFile } from "node:child_process";

const [program, ...words] = ["pillion", "hook", "opencode"];

export const Pillion = async ({ directory }) => {
  const parents = new Map();

  const send = (name, session, fields) =>
    new Promise((resolve) => {
      const child = execFile(program, words, { cwd: directory, timeout: 10_000 }, (_, stdout) => resolve(stdout));
      const event = { hook_event_name: name, session_id: parents.get(session) ?? session, cwd: directory, ...fields };
      child.stdin.on("error", () => {}).end(JSON.stringify(event));
    })
      .then((stdout) => JSON.parse(stdout).hookSpecificOutput.additionalContext)
      .catch(() => "");

  return {
    async event({ event: { type, properties } }) {
      const parent = type === "session.created" && properties.info.parentID;
      if (parent) parents.set(properties.info.id, parents.get(parent) ?? parent);
      if (type === "session.idle" && !parents.has(properties.sessionID)) await send(type, properties.sessionID);
    },
    async "chat.message"({ sessionID }, { parts }) {
      const prompt = parts.find((part) => part.type === "text" && !part.synthetic)?.text;
      if (prompt && !parents.has(sessionID)) await send("chat.message", sessionID, { prompt });
    },
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      await send("tool.execute.before", sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args });
    },
    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const news = await send("tool.execute.after", sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args });
      if (news) result.output += `\n\n${news}`;
    },
  };
};
