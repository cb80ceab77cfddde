import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { toolCaller } from "../support/client.ts";
import { operation } from "../support/document.ts";
import { decide, ownerBrowser } from "../support/people.ts";
import { environment, MONBAN, openApi } from "../support/project.ts";
import { project, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer(() => ({ body: '{"id":9007199254740993}' }));
const shop = project({
  "monban.yaml": { services: { shop: { spec: "api.json" } } },
  "api.json": openApi(upstream.origin, { "/items": { get: operation(), post: operation() } }),
});

async function start(args, options) {
  const mcp = new Client({ name: "local", version: "1" }, options);
  const env = environment({ XDG_STATE_HOME: shop.folder });
  const command = { command: process.execPath, args: [...MONBAN, "stdio", ...args], cwd: shop.folder, env };
  await mcp.connect(new StdioClientTransport({ ...command, stderr: "ignore" }));
  onTestFinished(() => mcp.close());
  return toolCaller(mcp);
}

test.each([{}, { versionNegotiation: { mode: "auto" } }])(
  "a client with %j reads, and writes once a person has approved",
  async (options) => {
    const client = await start([], options);
    expect((await client.call("api_get", { path: "/items" })).text).toContain("9007199254740993");
    const draft = await client.call("api_post", { path: "/items" });
    expect(upstream.requests).toHaveLength(1);
    await decide(await ownerBrowser(new URL(draft.error.approval.url)), draft);
    expect((await client.call("commit", { id: draft.error.approval.id })).outcome).toBe("ok");
  },
);

test("a preset needs no project, and a missing key stops it with the key's name", async () => {
  expect((await (await start(["--preset", "kokkai"])).tools()).map(({ name }) => name)).toContain("search_speeches");
  expect(await shop.monban(["stdio", "--preset", "estat"], { XDG_STATE_HOME: shop.folder })).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("Not set: ESTAT_APP_ID"),
  });
});

test("stdout holds only protocol messages, and it ends with its input", async () => {
  const child = spawn(process.execPath, [...MONBAN, "stdio"], { cwd: shop.folder, env: environment() });
  child.stdin.end('not json\r\n\n{"jsonrpc":"2.0","id":7,"method":"ping"}\r\n');
  const lines = (await text(child.stdout)).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([{ error: { code: -32700 } }, { id: 7, result: {} }]);
});
