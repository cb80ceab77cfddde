import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { VERSION } from "../base/version.ts";

export interface Connection {
  /** One server of a gateway, such as `https://monban.example.com/mcp`. */
  url: string;
  /** An agent token. Every call is made, limited and recorded as its user. */
  token: string;
}

export async function withClient<T>({ url, token }: Connection, use: (client: Client) => Promise<T>): Promise<T> {
  const client = new Client({ name: "monban", version: VERSION }, { versionNegotiation: { mode: "auto" } });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  try {
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
    return await use(client);
  } finally {
    await client.close();
  }
}
