import { expect, test } from "vitest";
import { integer, list, object, operation, query, string } from "../support/document.ts";
import { eventually } from "../support/eventually.ts";
import { auditRecords, decide, ownerBrowser, signedIn, textOf } from "../support/people.ts";
import { openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { serve, untilEnd, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer(() => ({ body: { id: 1, salary: 9_000_000 } }));
const provider = untilEnd(await startProvider());
const free = { type: "object" };
const paths = {
  "/stock": {
    get: operation({ operationId: "stock", parameters: [query("site", list(string))] }),
    post: operation({ body: object({ site: string, metadata: free }) }),
    put: operation({ body: object({ lines: list(object({ site: string })) }) }),
  },
  "/staff/{id}": { get: operation(), patch: operation({ body: object({ age: integer }) }) },
};
const config = (members) => ({
  signIn: { allow: ["anyone"] },
  credentials: {
    people: { ...provider.credential, identity: [{ ...provider.credential.identity[0], claims: { sites: "sites" } }] },
  },
  services: { api: { spec: "api.json" }, other: { spec: "api.json" } },
  narrowTools: {
    my_stock: {
      description: "Mine",
      service: "api",
      operation: "stock",
      bind: { "query.site": "$caller.claims.sites" },
      output: ["id"],
    },
  },
  roles: {
    east: { members, services: ["api"], arguments: { site: ["east"] } },
    writer: { services: ["api"], effects: ["write"] },
    elsewhere: { services: ["other"] },
    staff: { members: ["anyone"], tools: ["my_stock"] },
  },
  servers: { default: {}, each: { services: ["api"], tools: "operations" } },
});
const gateway = await serve({
  config: config(["service:bot"]),
  files: { "api.json": openApi(upstream.origin, paths) },
});
const [bot, owner] = [await gateway.client({ user: "bot" }), await ownerBrowser(gateway)];
const patch = (client) => client.call("api_patch", { service: "api", path: "/staff/1", body: { age: 40 } });

test.each([
  ["api_post", { site: "east", metadata: { note: 1 } }, "approval_required"],
  ["api_post", { metadata: { site: "east" } }, "forbidden"],
  ["api_post", { site: "east", metadata: { site: "west" } }, "forbidden"],
  ["api_put", { lines: [{ site: "east" }] }, "approval_required"],
  ["api_put", { lines: [{ site: "east" }, {}] }, "forbidden"],
  ["api_put", {}, "forbidden"],
])("a restricted value must stand where it is declared: %s %j is %s", async (tool, body, type) => {
  expect((await bot.call(tool, { service: "api", path: "/stock", body })).error.type).toBe(type);
});

test("a filter by a claim that the caller lacks is refused", async () => {
  const { error } = await (await signedIn(gateway.url())).call("my_stock");
  expect([error.type, upstream.requests]).toEqual(["forbidden", []]);
});

test("an approval page shows no record that its author's role cannot read", async () => {
  const pageOf = async (grant) =>
    textOf(await owner.open((await patch(await gateway.client(grant))).error.approval.url));
  expect(await pageOf({ user: "reader" })).toContain("9000000");
  const withoutRecord = await pageOf({ user: "writer", roles: ["writer"] });
  expect(withoutRecord).toMatch(/age.* 40 /);
  expect(withoutRecord).not.toContain("9000000");
});

test("a stored result is not for the same author's token of another role", async () => {
  const [author, narrower] = [await gateway.client(), await gateway.client({ roles: ["elsewhere"] })];
  const draft = await patch(author);
  const commit = (client) => client.call("commit", { id: draft.error.approval.id });
  await decide(owner, draft);
  await commit(author);
  expect([(await commit(narrower)).error.type, (await narrower.call("drafts")).data]).toEqual(["forbidden", []]);
  expect((await commit(await gateway.client())).outcome).toBe("ok");
});

test("a refusal of a per-operation tool is recorded with its operation", async () => {
  await (await gateway.client({ server: "each", roles: ["elsewhere"] })).call("stock");
  const recorded = () => auditRecords(gateway, { tool: "stock" });
  await eventually(async () =>
    expect(await recorded()).toMatchObject([{ operation: "GET /stock", decision: "refused" }]),
  );
});

test("losing its only role does not give a service identity every service", async () => {
  await gateway.restart({ config: config([]) });
  expect((await bot.call("api_get", { service: "other", path: "/stock" })).error.type).toBe("forbidden");
});
