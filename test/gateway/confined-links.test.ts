import { describe, expect, test } from "vitest";
import { integer, list, object, operation, query } from "../support/document.ts";
import { decide, signedIn, textOf } from "../support/people.ts";
import { refusalsIn, underProductionRules } from "../support/production.ts";
import { openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { serve, untilEnd } from "../support/suite.ts";

// One row a page, of three.
const onePage = ({ url }) => ({ body: { items: [{ id: Number(url.searchParams.get("offset")) + 1 }], total: 3 } });
const provider = untilEnd(await startProvider(onePage));
const paged = operation({
  parameters: [query("offset", integer)],
  reply: object({ items: list(object({ id: integer })), total: integer }),
});
const gateway = await serve({
  config: {
    signIn: { allow: ["anyone"] },
    credentials: { books: { ...provider.credential, confinedBy: "company" } },
    tenants: { company: { header: "X-Company", list: [{ service: "books", operation: "/companies", rows: "items" }] } },
    roles: { member: { members: ["anyone"], services: ["books"] } },
    services: {
      books: {
        spec: "api.json",
        credential: "books",
        tenancy: "company",
        retries: 0,
        approval: { role: "member" },
        operations: { "/companies": { tenantIn: false } },
      },
    },
  },
  files: {
    "api.json": openApi(provider.origin, { "/companies": { get: paged }, "/deals": { get: paged, post: operation() } }),
  },
  prelude: underProductionRules(),
});

function person(user, company) {
  Object.assign(provider, { user, grant: { company }, api: onePage });
  return signedIn(gateway.url());
}
const choose = (client, id) => client.call("set_current_tenant", { tenant_id: id });

test("every page of the tenants counts, and next cannot go on in another", async () => {
  const client = await person("wide");
  expect((await client.call("list_tenants")).data).toHaveLength(3);
  await choose(client, 1);
  const { next } = await client.call("api_get", { path: "/deals" });
  expect((await client.call("api_get", next)).data.items).toEqual([{ id: 2 }]);
  await choose(client, 3);
  expect((await client.call("api_get", next)).error.type).toBe("schema_validation");
});

test("a connection that is confined to one tenant does not see the author's drafts for another", async () => {
  const [second, first] = [await person("both", "2"), await person("both", "1")];
  const draft = await second.call("api_post", { path: "/deals" });
  await decide(second.browser, draft);
  const commit = (client) => client.call("commit", { id: draft.error.approval.id });
  expect((await commit(second)).outcome).toBe("ok");
  expect([(await commit(first)).error.type, (await first.call("drafts")).data]).toEqual(["tenant_mismatch", []]);
});

test("one link that is refused leaves the other tenants working", async () => {
  const client = await person("two links", "1");
  provider.grant = { company: "9" };
  await client.browser.submit(await client.browser.open((await client.call("authenticate")).data[0].url));
  const refused = `Bearer ${provider.issued.at(-2)}`;
  provider.api = (request) => (request.headers.authorization === refused ? { status: 403 } : onePage(request));
  await choose(client, 1);
  expect((await client.call("api_get", { path: "/deals" })).tenant.id).toBe(1);
});

test("an approver's inbox opens while their tenants cannot be listed, and says so", async () => {
  await (await person("author", "1")).call("api_post", { path: "/deals" });
  const { browser } = await person("approver");
  provider.api = () => ({ status: 503 });
  expect(textOf(await browser.open(`${gateway.origin}/approvals`))).toContain("could not be listed");
});

describe("an office that links 30 tenants one by one", () => {
  const ids = Array.from({ length: 30 }, (_, at) => 101 + at);
  const companyOf = new Map();
  const total = `let sum = 0;
    for (const { id } of await api.tenants()) sum += (await api.all("/deals", { tenant: id }))[0].id;
    return sum;`;
  let office;

  /** A token lists and reads its own company only. */
  function confined({ url, headers }) {
    const id = companyOf.get(headers.authorization.slice(7)) ?? Number(provider.grant.company);
    if (url.pathname === "/deals" && headers["x-company"] !== String(id)) return { status: 403 };
    return { body: { items: [{ id, name: `Company ${id}` }], total: 1 } };
  }
  async function link(id) {
    Object.assign(provider, { user: "office", grant: { company: String(id) }, api: confined });
    const page = await office.browser.submit(await office.browser.open(`${gateway.origin}/link/books`));
    companyOf.set(provider.issued.at(-2), id);
    return textOf(page);
  }
  const sum = ids.reduce((a, b) => a + b);

  test("sees their names, and a script reads them all with hardly a request more", async () => {
    office = await person("office", "101");
    for (const id of ids) expect(await link(id)).toContain(`Company ${id}`);
    expect(textOf(await office.browser.open(`${gateway.origin}/account`))).toContain("Company 130 (130)");
    const before = provider.requests.length;
    expect((await office.call("list_tenants")).data).toMatchObject(ids.map((id) => ({ id, label: `Company ${id}` })));
    expect(await office.call("run", { code: total })).toMatchObject({ outcome: "ok", data: sum });
    expect(provider.requests.length - before).toBeLessThan(35);
  });

  test("a plan with a step in each is sent within the limits of every invocation", async () => {
    const code = 'for (const { id } of await api.tenants()) await api.post("/deals", { tenant: id });';
    const plan = await office.call("run", { code });
    await decide(office.browser, plan);
    const before = provider.requests.length;
    let result = await office.call("commit", { id: plan.error.approval.id });
    while (result.next) result = await office.call("commit", result.next);
    const writes = provider.requests.slice(before).filter(({ method }) => method === "POST");
    expect([writes.map(({ headers }) => Number(headers["x-company"])), refusalsIn(gateway)]).toEqual([ids, []]);
  });

  test("a link that dies fails the total by name, and ends neither the sign-in nor the others", async () => {
    const [access] = [...companyOf].find(([, id]) => id === 117);
    provider.access.delete(access);
    provider.refresh.delete(provider.issued[provider.issued.indexOf(access) + 1]);
    for (const _ of [1, 2])
      expect((await office.call("run", { code: total })).error).toMatchObject({
        type: "auth_required",
        message: expect.stringContaining("tenant 117"),
      });
    expect(textOf(await office.browser.open(`${gateway.origin}/account`))).toContain("(117) Refused: link it again");
    // The refusal led to a check of the sign-in, which refreshed the newest link.
    companyOf.set(provider.issued.at(-2), 130);
    await link(117);
    expect((await office.call("run", { code: total })).data).toBe(sum);
  });

  test("a client that connects later has one tenant, until the person gives it all", async () => {
    Object.assign(provider, { grant: { company: "130" } });
    const later = await signedIn(gateway.url());
    expect((await later.call("list_tenants")).data).toHaveLength(1);
    const page = await later.browser.open(`${gateway.origin}/account`);
    const form = page.html.match(/<form(?:(?!<form).)*use-all-links.*?<\/form>/s)[0];
    await later.browser.submit({ ...page, html: form });
    expect((await later.call("list_tenants")).data).toHaveLength(30);
  });

  test("deleting one's data revokes all 30, which takes more requests than one invocation may make", async () => {
    const before = provider.requests.length;
    const page = await office.browser.open(`${gateway.origin}/account`);
    await office.browser.submit(page, { action: "erase", confirm: "on" });
    expect([provider.requests.length - before, refusalsIn(gateway)]).toEqual([60, []]);
  });
});
