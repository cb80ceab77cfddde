import { beforeEach, expect, test } from "vitest";
import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";
import { decide, signedIn } from "../support/people.ts";
import { openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { serve, untilEnd } from "../support/suite.ts";

const BOTH = [
  { id: 1, name: "Alpha" },
  { id: 2, name: "Beta" },
];
const books = untilEnd(
  await startProvider(
    ({ url }) => replies[url.pathname] ?? { body: { company: Number(url.searchParams.get("company")) || undefined } },
  ),
);
let replies;
const sent = () => books.requests.filter(({ url }) => url.pathname.match(/deals|settings|receipts|close/));

const company = query("company", integer);
const paths = {
  "/companies": { get: operation({ operationId: "companies" }) },
  "/employers": { get: operation({ operationId: "employers" }) },
  "/companies/{id}/settings": { get: operation({ parameters: [parameter("path", "id", integer)] }) },
  "/companies/{id}/notes/{note}": {
    get: operation({ parameters: [parameter("path", "id", integer), parameter("path", "note", integer)] }),
  },
  "/deals": {
    get: operation({ parameters: [company, parameter("header", "X-Company")] }),
    post: operation({
      body: object({ company: integer, lines: list(object({ company: integer })), extra: { type: "object" } }),
    }),
    put: operation({ operationId: "guarded", body: object({ company: integer }) }),
  },
  "/receipts": {
    post: operation({ body: object({ company: integer, memo: string }), bodyType: "multipart/form-data" }),
  },
  "/close": { post: operation() },
};
const gateway = await serve({
  config: {
    signIn: { allow: ["anyone"] },
    credentials: { books: { ...books.credential, confinedBy: "company" } },
    tenants: {
      company: {
        in: ["query.company", "headers.X-Company", "body.company", "body.lines.company"],
        list: ["companies", "employers"].map((operation) => ({ service: "books", operation, rows: "@" })),
        reply: "company",
        tools: { set: "switch_company", argument: "company" },
      },
    },
    services: {
      books: {
        spec: "api.json",
        credential: "books",
        tenancy: "company",
        writes: "allow",
        retries: 0,
        redirects: ["self"],
        operations: {
          companies: { tenantIn: false },
          employers: { tenantIn: false },
          "/companies/{id}/settings": { tenantIn: ["path.id"] },
          "/companies/{id}/notes/{note}": { tenantIn: ["path.id"] },
          guarded: { writes: "approve" },
        },
      },
    },
  },
  files: { "api.json": openApi(books.origin, paths) },
});

let people = 0;
beforeEach(() => {
  replies = { "/companies": { body: BOTH } };
  Object.assign(books, { user: `person${++people}`, grant: {} }).requests.length = 0;
});

async function onAlpha() {
  const client = await signedIn(gateway.url());
  await client.call("switch_company", { company: "1" });
  return client;
}

test("with several tenants none is current until chosen, and only one's own can be", async () => {
  const client = await signedIn(gateway.url());
  expect((await client.call("api_get", { path: "/deals", query: { company: 1 } })).error.message).toContain(
    "switch_company",
  );
  expect((await client.call("switch_company", { company: 3 })).error.type).toBe("tenant_mismatch");
  await client.call("switch_company", { company: 2 });
  expect((await client.call("list_tenants")).data).toEqual([
    { id: 1, label: "Alpha" },
    { id: 2, label: "Beta", current: true },
  ]);
  expect((await client.call("api_get", { path: "/deals" })).tenant).toEqual({ id: 2, label: "Beta" });
  expect(sent()).toMatchObject([{ rawUrl: "/deals?company=2" }]);
  expect((await (await signedIn(gateway.url())).call("get_current_tenant")).outcome).toBe("empty");
});

test("another tenant's id is refused wherever and however it stands", async () => {
  const client = await onAlpha();
  const calls = [
    ...[2, "2", [1, 2], "1,2", "01", { a: 1 }].map((company) => ["api_get", { path: "/deals", query: { company } }]),
    ["api_get", { path: "/deals", query: '{"company": 2}' }],
    ["api_get", { path: "/deals", query: { company: 1, "company[]": 2 } }],
    ["api_get", { path: "/deals", headers: { "x-company": "2" } }],
    ["api_get", { path: "/companies/2/settings" }],
    ["api_get", { path: "/companies/%32/settings" }],
    ["api_post", { path: "/deals", body: '{"company": 2}' }],
    ["api_post", { path: "/deals", body: { company: 1, lines: [{ company: 1 }, { company: 2 }] } }],
    ["api_post", { path: "/deals", body: { company: 1, lines: '[{"company": 2}]' } }],
    ["api_post", { path: "/receipts", body: { company: "2" } }],
    ["api_post", { path: "/close", tenant: "2" }],
  ];
  for (const call of calls)
    expect((await client.call(...call)).error?.type, JSON.stringify(call)).toBe("tenant_mismatch");
  expect(sent()).toEqual([]);
});

test("a write must name its tenant where there are several, and need not where there is one", async () => {
  const client = await onAlpha();
  for (const path of ["/deals", "/close"])
    expect((await client.call("api_post", { path, body: {} })).error.type).toBe("tenant_mismatch");
  expect((await client.call("api_post", { path: "/close", tenant: 1 })).outcome).toBe("ok");

  replies["/companies"] = { body: [BOTH[1]] };
  await (await signedIn(gateway.url())).call("api_post", { path: "/deals", body: {} });
  expect(sent().map(({ text }) => text)).toEqual(["", '{"company":2}']);
});

test("membership falls back on a refusal, but not on an outage", async () => {
  const client = await signedIn(gateway.url());
  replies = { "/companies": { status: 503, body: {} }, "/employers": { body: [BOTH[0]] } };
  expect((await client.call("list_tenants")).error.type).toBe("upstream_failure");
  replies["/companies"].status = 403;
  expect((await client.call("list_tenants")).data).toMatchObject([{ id: 1, current: true }]);
});

test("another tenant's reply is withheld", async () => {
  const client = await onAlpha();
  replies["/deals"] = { body: { company: 2, name: "confidential" } };
  const results = [
    await client.call("api_get", { path: "/deals" }),
    await client.call("api_post", { path: "/deals", body: { company: 1 } }),
  ];
  expect(results.map(({ outcome, error }) => error?.type ?? outcome)).toEqual(["tenant_mismatch", "ok"]);
  expect(JSON.stringify(results)).not.toContain("confidential");
});

test("a link confined to one company does not replace another's", async () => {
  books.grant = { company: 1 };
  const alpha = await signedIn(gateway.url());
  books.grant = { company: 2 };
  const beta = await signedIn(gateway.url());
  for (const client of [alpha, beta]) await client.call("api_get", { path: "/deals" });
  expect(sent().map(({ rawUrl, headers }) => [rawUrl, headers.authorization])).toEqual([
    ["/deals?company=1", `Bearer ${books.issued.at(-4)}`],
    ["/deals?company=2", `Bearer ${books.issued.at(-2)}`],
  ]);
});

test("commit uses the draft's own tenant, and asks again who belongs", async () => {
  const client = await onAlpha();
  const draft = await client.call("api_put", { path: "/deals", body: { company: 1 } });
  await decide(client.browser, draft);
  await client.call("switch_company", { company: 2 });
  const commit = () => client.call("commit", { id: draft.error.approval.id });

  replies["/companies"] = { body: [BOTH[1]] };
  expect((await commit()).error.type).toBe("tenant_mismatch");
  replies["/companies"] = { body: BOTH };
  expect((await commit()).tenant.id).toBe(1);
  expect(sent().filter(({ method }) => method === "PUT")).toMatchObject([{ text: '{"company":1}' }]);
});

test.each([
  ["/companies/1/settings", "/companies/2/settings", "error"],
  ["/companies/1/settings", "/v2/companies/1/settings", "ok"],
  ["/companies/1/settings", "/v2/companies/2/settings", "error"],
  ["/companies/1/notes/5", "/companies/2/notes/9", "error"],
  ["/companies/1/notes/1", "/companies/1/notes/9", "ok"],
  ["/deals", "/deals/", "error"],
  ["/deals", "/v2/deals?company=2", "error"],
  ["/deals", "/v2/deals?company=1", "ok"],
  ["/deals", "/v2/deals", "error"],
  ["/deals", "/deals/?lang=en", "error"],
  ["/deals", "/companies/1/deals", "ok"],
  ["/deals", "/exports/9", "ok"],
])("a read of %s that is redirected to %s is %s", async (path, location, outcome) => {
  const client = await onAlpha();
  replies[path] = { status: 302, headers: { location } };
  replies[location.split("?")[0]] = { body: { id: 9 } };
  expect((await client.call("api_get", { path })).outcome).toBe(outcome);
});

test.each([
  [{ status: 207, body: [BOTH[0]] }, "upstream_failure"],
  [{ status: 202, body: [BOTH[0]] }, "upstream_failure"],
  [{ headers: { "content-type": "text/plain" }, body: "Busy" }, "upstream_failure"],
  [{ body: BOTH[0] }, [BOTH[0].id]],
])("a list of tenants that is %j gives %j", async (reply, expected) => {
  replies["/companies"] = reply;
  const client = await signedIn(gateway.url());
  const { error, data } = await client.call("run", { code: "return (await api.tenants()).map(({ id }) => id)" });
  expect(error?.type ?? data).toEqual(expected);
});

test("an error page is not quoted where its markup splits the credential", async () => {
  const client = await onAlpha();
  const token = books.requests.findLast(({ url }) => url.pathname === "/companies").headers.authorization.slice(7);
  const body = `<p>${token.slice(0, 5)}<wbr>${token.slice(5)}</p>`;
  replies["/deals"] = { status: 500, headers: { "content-type": "text/html" }, body };
  const { error } = await client.call("api_get", { path: "/deals" });
  expect([error.status, error.upstream]).toEqual([500, undefined]);
});
