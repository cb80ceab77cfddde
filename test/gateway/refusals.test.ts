import { expect, test } from "vitest";
import { connect } from "../support/client.ts";
import { integer, object, operation, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer();
const paths = {
  "/moves": {
    post: operation({
      operationId: "move",
      summary: "Move stock",
      tags: ["Moves"],
      security: [{ oauth: ["moves"] }],
      body: object({ shop: string, warehouse: string, count: integer }),
    }),
  },
  "/levels": {
    get: operation({
      operationId: "levels",
      summary: "List stock",
      tags: ["Levels"],
      parameters: [query("warehouse")],
    }),
  },
};
const SURFACES = {
  generic: { server: {}, call: (body) => ["api_post", { path: "/moves", body }] },
  operations: { server: { tools: "operations" }, call: (body) => ["move", { body }] },
  narrow: {
    server: { narrowTools: ["move_stock"] },
    call: ({ shop, ...args }) => ["move_stock", { ...args, tenant: shop }],
  },
};
const servers = Object.entries(SURFACES).flatMap(([name, { server }]) => [
  [name, server],
  [`${name}-read`, { ...server, readOnly: true }],
  [`${name}-part`, { ...server, narrowTools: [], services: ["stock"], tags: ["Levels"] }],
]);
const gateway = await serve({
  config: {
    tenants: { shop: { in: ["body.shop"] } },
    services: { stock: { spec: "api.json", tenancy: "shop", writes: "allow" } },
    narrowTools: {
      move_stock: {
        description: "Moves stock.",
        service: "stock",
        operation: "move",
        arguments: { warehouse: string, count: integer },
        output: ["ok"],
      },
    },
    roles: {
      east: { services: ["stock"], arguments: { warehouse: ["EAST"] } },
      viewer: { services: ["stock"], effects: ["read"] },
      counter: { services: ["stock"], tags: ["Levels"] },
    },
    servers: Object.fromEntries(servers),
  },
  files: {
    "api.json": openApi(upstream.origin, paths, { components: { securitySchemes: { oauth: { type: "oauth2" } } } }),
  },
});

const REFUSALS = [
  { kind: "scope", grant: { scopes: ["mcp:read"] }, type: /forbidden/ },
  { kind: "the API's scope", grant: { apiScopes: ["levels"] }, type: /forbidden/ },
  { kind: "a role's effects", grant: { roles: ["viewer"] }, type: /forbidden/ },
  { kind: "a role's tags", grant: { roles: ["counter"] }, type: /forbidden/ },
  { kind: "a read-only server", suffix: "-read", type: /forbidden/ },
  { kind: "a narrower server", suffix: "-part", type: /forbidden|unknown_operation/ },
  { kind: "another tenant", body: { shop: "b" }, type: /tenant_mismatch/ },
  { kind: "no tenant", grant: { tenant: undefined }, type: /tenant_mismatch/ },
  { kind: "a restricted argument", body: { warehouse: "WEST" }, type: /forbidden/ },
  { kind: "a restricted argument left out", body: { warehouse: undefined }, type: /forbidden|schema_validation/ },
  { kind: "an invalid argument", body: { count: "many" }, type: /schema_validation/ },
];

async function attempt(surface, { grant, suffix = "", body } = {}) {
  const client = await gateway.client({ server: `${surface}${suffix}`, roles: ["east"], tenant: "a", ...grant });
  return client.call(...SURFACES[surface].call({ warehouse: "EAST", count: 1, ...body }));
}

test.each(Object.keys(SURFACES))("with nothing in the way, the %s tool's call goes out", async (surface) => {
  expect((await attempt(surface)).outcome).toBe("ok");
  expect(upstream.requests.map(({ text }) => JSON.parse(text))).toEqual([{ shop: "a", warehouse: "EAST", count: 1 }]);
});

test.each(Object.keys(SURFACES).flatMap((surface) => REFUSALS.map((refusal) => ({ surface, ...refusal }))))(
  "$surface: $kind stops it",
  async ({ surface, type, ...change }) => {
    expect((await attempt(surface, change)).error.type).toMatch(type);
    expect(upstream.requests).toEqual([]);
  },
);

test.each(Object.keys(SURFACES))("%s: a token for another server is not accepted", async (surface) => {
  const token = await gateway.token({ roles: ["east"], tenant: "a", servers: [`${surface}-read`] });
  await connect(gateway.url(`${surface}-read`), token);
  await expect(connect(gateway.url(surface), token)).rejects.toThrow();
  expect(upstream.requests).toEqual([]);
});

test("lists, search, describe, suggestions and the skill show only what the caller may use", async () => {
  const client = await gateway.client({ server: "generic", roles: ["counter"], tenant: "a" });
  const { resources } = await client.mcp.listResources();
  const seen = [
    await client.tools(),
    await client.call("search", { query: "move stock" }),
    await client.call("api_list_paths"),
    await client.call("describe", { method: "POST", path: "/moves" }),
    await client.call("api_get", { path: "/move" }),
    await Promise.all(resources.map(({ uri }) => client.mcp.readResource({ uri }))),
  ];
  expect(JSON.stringify(seen)).toContain("/levels");
  expect(JSON.stringify(seen)).not.toMatch(/\/moves|Move|move_stock/);
});
