import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

/** The official client, on protocol 2026-07-28 unless `legacy`. `options` go to its constructor. */
export async function connect(url, token, { legacy = false, ...options } = {}) {
  const negotiation = legacy ? {} : { versionNegotiation: { mode: "auto" } };
  const mcp = new Client({ name: "test client", version: "1" }, { ...negotiation, ...options });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await mcp.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  return { ...toolCaller(mcp), token };
}

export function toolCaller(mcp) {
  return {
    mcp,
    tools: async () => (await mcp.listTools()).tools,
    /** The result's envelope, with `isError`, its `text`, any further `blocks` and the `raw` result. */
    async call(name, args = {}) {
      const raw = await mcp.callTool({ name, arguments: args });
      const [{ text }, ...blocks] = raw.content;
      return { ...JSON.parse(text), isError: raw.isError === true, text, blocks, raw };
    },
  };
}
