// Drives an MCP server with the official SDK: one JSON command a line in, one JSON result a line out.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const print = (message) => console.log(JSON.stringify(message));
const launch = JSON.parse(process.argv[2]);

// The SDK adds a few of this process's variables to those it is given.
const unwanted = Object.keys(process.env).filter((name) => !(name in launch.env));
unwanted.forEach((name) => delete process.env[name]);

const client = new Client({ name: "sdk", version: "1.0.0" });
await client.connect(new StdioClientTransport({ ...launch, stderr: "ignore" }));
print({ ...client.getServerVersion(), instructions: client.getInstructions() });

let controller;

async function call(request) {
  controller = new AbortController();
  const onprogress = ({ message }) => print({ progress: message });
  try {
    const result = await client.callTool(request, undefined, { signal: controller.signal, timeout: 600_000, onprogress });
    print({ text: result.content.map((part) => part.text).join("\n"), isError: result.isError === true });
  } catch (error) {
    print({ text: `SDK: ${error.message}`, isError: true });
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const command = JSON.parse(line);
  if (command.list) print(await client.listTools());
  else if (command.cancel) controller.abort();
  else void call(command);
}
await client.close();
