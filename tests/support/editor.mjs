// The editor's side of LSP, over a child process's pipes.
export function editorOf({ stdin, stdout }) {
  const [awaited, notifications] = [new Map(), []];
  let [heard, lastId] = [Buffer.alloc(0), 0];
  const send = (message) => {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  };
  stdout.on("data", (data) => {
    heard = Buffer.concat([heard, data]);
    for (let head; (head = /^Content-Length: (\d+)\r\n\r\n/.exec(heard.subarray(0, 40))); ) {
      const end = head[0].length + Number(head[1]);
      if (heard.length < end) return;
      const { id, method, params, result } = JSON.parse(heard.subarray(head[0].length, end));
      heard = heard.subarray(end);
      if (!method) awaited.get(id)(result);
      else if (id === undefined) notifications.push({ method, params });
      else send({ id, result: null });
    }
  });
  const request = (method, params) => new Promise((resolve) => send({ id: ++lastId, method, params }) ?? awaited.set(lastId, resolve));
  const notify = (method, params) => send({ method, params });
  const initialize = (rootUri) => request("initialize", { processId: null, rootUri, capabilities: {} }).then(() => notify("initialized", {}));
  return { request, notify, initialize, notifications };
}
