import { afterAll, beforeAll, expect, test } from "vitest";
import { startGateway } from "../support/gateway.ts";
import { openApi } from "../support/project.ts";
import { startUpstream } from "../support/upstream.ts";

let upstream;
let gateway;

beforeAll(async () => {
  upstream = await startUpstream(() => ({ body: { name: "lamp" } }));
  const id = { name: "id", in: "path", required: true, schema: { type: "integer" } };
  const paths = { "/items/{id}": { get: { parameters: [id], responses: { 200: { description: "One item" } } } } };
  gateway = await startGateway({
    config: { services: { shop: { spec: "shop.json" } } },
    files: { "shop.json": openApi(upstream.origin, paths) },
  });
});

afterAll(async () => {
  await gateway?.stop();
  upstream?.stop();
});

test.each([
  ["2026-07-28", false],
  ["2025-11-25", true],
])("a call on protocol %s reaches the upstream and comes back", async (version, legacy) => {
  const client = await gateway.client({ options: { legacy } });
  expect(client.mcp.getNegotiatedProtocolVersion()).toBe(version);
  expect(await client.call("api_get", { path: "/items/7" })).toMatchObject({ outcome: "ok", data: { name: "lamp" } });
  expect(upstream.requests.at(-1).rawUrl).toBe("/items/7");
});
