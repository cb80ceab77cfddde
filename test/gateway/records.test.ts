import { expect, test } from "vitest";
import { integer, object, operation, string } from "../support/document.ts";
import { eventually } from "../support/eventually.ts";
import { auditRecords, ownerBrowser, signedIn, textOf } from "../support/people.ts";
import { openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { serve, untilEnd, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer(() => ({ headers: { "x-request-id": "up-1" }, body: { name: "private reply" } }));
const collector = await upstreamServer();
const login = untilEnd(await startProvider());
const paths = {
  "/deals/{id}": {
    get: operation({ operationId: "getDeal" }),
    put: operation({ body: object({ amount: integer, memo: string }) }),
  },
};
const config = {
  limits: { callsPerMinute: 10_000 },
  signIn: { allow: ["anyone"] },
  credentials: { login: login.credential },
  tenants: { shop: { header: "X-Shop" } },
  services: { books: { spec: "api.json", writes: "allow", tenancy: "shop", audit: ["body.amount"] } },
  roles: { auditor: { members: ["login:inspector"] } },
  telemetry: { labels: { team: "ledger" }, otlp: { url: `${collector.origin}/v1/traces` } },
};
const gateway = await serve({ config, files: { "api.json": openApi(upstream.origin, paths) } });
const client = await gateway.client({ user: "=SUM(1)", tenant: "a" });

async function exported(...args) {
  const { code, stdout, stderr } = await gateway.project.monban(["audit", "--url", gateway.origin, ...args]);
  expect(code, stderr).toBe(0);
  return stdout;
}

test("calls and refusals are recorded and logged, with no value but a write's path and what configuration names", async () => {
  await client.call("api_get", { path: "/deals/private-id" });
  await client.call("api_get", { path: "/private-path" });
  await client.call("api_put", { path: "/deals/47", body: { amount: 5, memo: "private memo" } });
  await eventually(async () => expect(await auditRecords(gateway, { event: "tool_call" })).toHaveLength(3));

  const common = { user: "=SUM(1)", client: "=SUM(1)", server: "default", tenant: "a" };
  const correlationId = upstream.requests[0].headers["x-correlation-id"];
  expect(await auditRecords(gateway, { event: "tool_call" })).toMatchObject([
    { ...common, tool: "api_put", pathValues: { id: "47" }, fields: { "body.amount": "5" } },
    { tool: "api_get", decision: "refused", outcome: "unknown_operation" },
    {
      ...common,
      operation: "GET /deals/{id}",
      operationId: "getDeal",
      decision: "allowed",
      outcome: "ok",
      correlationId,
      upstreamRequestId: "up-1",
    },
  ]);
  const line = gateway
    .output()
    .split("\n")
    .find((each) => each.includes(correlationId));
  expect(JSON.parse(line)).toMatchObject({
    tenant: "a",
    tool: "api_get",
    upstream: [{ route: "GET /deals/{id}", status: 200 }],
  });
  expect(JSON.stringify(await auditRecords(gateway)) + gateway.output()).not.toContain("private");
});

test("spans continue the client's trace, and arrive at the collector", async () => {
  const [traceId, parent] = ["a".repeat(32), "b".repeat(16)];
  await client.mcp.callTool({
    name: "api_get",
    arguments: { path: "/deals/1" },
    _meta: { traceparent: `00-${traceId}-${parent}-01` },
  });
  await eventually(() => expect(collector.requests.map(({ text }) => text).join()).toContain(traceId));

  const [call, request] = JSON.parse(collector.requests.find(({ text }) => text.includes(traceId)).text)
    .resourceSpans[0].scopeSpans[0].spans;
  expect([call, request]).toMatchObject([
    { traceId, parentSpanId: parent, name: "tools/call api_get" },
    { traceId, parentSpanId: call.spanId, name: "GET /deals/{id}" },
  ]);
  expect(call.attributes).toContainEqual({ key: "team", value: { stringValue: "ledger" } });
  expect(upstream.requests[0].headers.traceparent).toBe(`00-${traceId}-${request.spanId}-01`);
});

test("the owner and an auditor see everyone's activity, and others their own", async () => {
  async function sees(browser) {
    const page = await browser.open(`${gateway.origin}/activity`);
    expect([page.status, page.url.pathname]).toEqual([200, "/activity"]);
    return textOf(page).includes("api_put");
  }
  const browserOf = async (user) => (await signedIn(Object.assign(login, { user }) && gateway.url())).browser;
  expect([
    await sees(await ownerBrowser(gateway)),
    await sees(await browserOf("inspector")),
    await sees(await browserOf("clerk")),
  ]).toEqual([true, true, false]);
});

test("monban audit filters, and its CSV holds no formula", async () => {
  const lines = (await exported("--tool", "api_put", "--since", "1h")).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).event).sort()).toEqual(["tool_call", "write_finished", "write_sending"]);
  expect(await exported("--until", "2020-01-01")).toBe("");
  const csv = await exported("--format", "csv", "--event", "token_created");
  expect(csv).toMatch(/time,event,.*\r\n.*,'=SUM\(1\),/);
});

test("an export of more than one page has every record once", async () => {
  const busy = await gateway.client({ user: "busy", tenant: "a" });
  for (let round = 0; round < 45; round++) await Promise.all(Array.from({ length: 50 }, () => busy.call("missing")));
  await eventually(async () => {
    const lines = (await exported("--user", "busy", "--event", "tool_call")).trim().split("\n");
    expect([lines.length, new Set(lines).size]).toEqual([2250, 2250]);
  });
});

test("records past their retention are deleted", async () => {
  const amounts = async () =>
    (await auditRecords(gateway, { event: "write_sending" })).map(({ fields }) => fields?.["body.amount"]);
  expect(await amounts()).toContain("5");
  await gateway.restart({ config: { ...config, audit: { retention: "1s" } } });
  // On a slow machine, the new record can be past its retention too before it is read.
  await eventually(async () => {
    await client.call("api_put", { path: "/deals/1", body: { amount: 6 } });
    expect([...new Set(await amounts())]).toEqual(["6"]);
  });
});
