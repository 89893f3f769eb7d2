// A scripted model behind the APIs of Anthropic, OpenAI and Google. It makes the given tool calls in order, then stops.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };

/** Each gives how many tool results a request holds, and the events of the answer. */
const APIS = {
  "/messages": {
    results: ({ messages }) => messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result").length,
    events: (call, id) => [
      { type: "message_start", message: { id, type: "message", role: "assistant", model: "scripted", content: [], usage } },
      { type: "content_block_start", index: 0, content_block: call ? { type: "tool_use", id, name: call.name, input: {} } : { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: call ? { type: "input_json_delta", partial_json: JSON.stringify(call.args) } : { type: "text_delta", text: "Done." } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ],
  },
  "/responses": {
    results: ({ input }) => input.filter(({ type }) => type?.endsWith("_call_output")).length,
    events: (call, id) => [
      { type: "response.created", response: { id } },
      {
        type: "response.output_item.done",
        item: call
          ? { type: "function_call", call_id: id, name: call.name, arguments: JSON.stringify(call.args) }
          : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] },
      },
      { type: "response.completed", response: { id, usage } },
    ],
  },
  ":streamGenerateContent": {
    results: ({ contents }) => contents.flatMap(({ parts }) => parts).filter((part) => part.functionResponse).length,
    events: (call) => [{ candidates: [{ content: { role: "model", parts: [call ? { functionCall: call } : { text: "Done." }] }, finishReason: "STOP" }] }],
  },
};

export async function startModel(calls) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const [, api] = Object.entries(APIS).find(([end]) => request.url.split("?")[0].endsWith(end)) ?? [];
    if (!api) return response.writeHead(404).end();
    const body = JSON.parse(await text(request));
    requests.push(body);
    // A request without tools is the host's own, such as for a title.
    const call = body.tools?.length > 0 ? calls[api.results(body)] : undefined;
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of api.events(call, `call_${requests.length}`)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  // As the hosts' proxy, it lets nothing out.
  server.on("connect", (_, socket) => socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n"));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close: () => server.close().closeAllConnections() };
}
