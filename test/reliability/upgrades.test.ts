// What a release offered or stored must hold in every later one: a snapshot here may gain lines, and never lose one.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import { FAILURE_TYPES } from "../../src/base/failure.ts";
import { loadConfig } from "../../src/compile/config/load.ts";
import { connect } from "../support/client.ts";
import { startGateway } from "../support/gateway.ts";
import { acceptsToken, plainOAuthClient } from "../support/oauth-client.ts";
import { adminJson, auditRecords, decide, newBrowser, ownerBrowser, textOf } from "../support/people.ts";
import { ADMIN_KEY, ROOT } from "../support/project.ts";
import { untilEnd } from "../support/suite.ts";
import { storedProject } from "./stored-state.ts";

const STATES = join(ROOT, "test/fixtures/state");
const { provider, options } = await storedProject();
untilEnd(provider);

/** Serves a stored state for one test, and returns the tokens and ids that were noted with it. */
async function open(name) {
  const { "known.json": json, ...files } = unzipSync(readFileSync(join(STATES, name)));
  const known = JSON.parse(Buffer.from(json));
  provider.user = "1";
  provider.refresh.set(known.refreshToken, "1");
  if (known.oauth) provider.refresh.set(known.colleaguesRefreshToken, "2");
  const gateway = await startGateway({ ...options, files: { ...options.files, ...files } });
  onTestFinished(() => gateway.stop());
  return { gateway, ...known };
}

async function signedInBrowser(url) {
  const browser = newBrowser();
  return { browser, page: await browser.submit(await browser.open(url)) };
}

test.each(readdirSync(STATES))("the state in %s opens whole", async (name) => {
  const { gateway, token, service, drafts, plans = {} } = await open(name);
  const client = await connect(gateway.url(), token);
  const commit = (state) => client.call("commit", { id: drafts[state] });

  const events = (await auditRecords(gateway)).map(({ event }) => event);
  expect(events).toEqual(expect.arrayContaining(["sign_in", "token_created", "draft_approved", "write_sending"]));
  expect((await client.call("current_user")).data.subject).toBe("1");
  expect((await (await connect(gateway.url(), service)).call("current_user")).data.scopes).toEqual(["mcp:read"]);
  expect((await client.call("api_get", { path: "/rows" })).tenant).toEqual({ id: 2, label: "Second" });
  const listed = (await client.call("drafts")).data.filter(({ id }) => !Object.values(plans).includes(id));
  expect(Object.fromEntries(listed.map(({ state, id }) => [state, id]))).toEqual(drafts);
  if (name === "format-1.zip") expect(signatures(await client.tools())).toMatchSnapshot();
  else await adminJson(gateway, "/resume", "POST", {});

  provider.requests.length = 0;
  const ended = [await commit("sent"), await commit("rejected"), await commit("outcome_unknown")];
  expect(ended.map(({ data, error }) => error?.type ?? data)).toEqual([
    { done: true },
    "approval_rejected",
    "outcome_unknown",
  ]);
  expect((await commit("approved")).outcome).toBe("ok");
  const writes = provider.requests.filter(({ url }) => url.pathname === "/rows");
  expect(writes.map(({ text }) => text)).toEqual(["%PDF-1.7"]);

  const waiting = await commit("waiting");
  const { browser } = await signedInBrowser(waiting.error.approval.url);
  expect(textOf(await decide(browser, waiting))).toMatch(/Approved.*query.memo waiting/);
});

test("people whom format 1 stored can be listed and suspended before they sign in again", async () => {
  const { gateway, token } = await open("format-1.zip");
  const headers = { authorization: `Bearer ${token}` };
  const isAccepted = async () => (await fetch(gateway.url(), { method: "POST", headers })).status !== 401;
  expect(await isAccepted()).toBe(true);

  const suspension = { method: "POST", headers: { authorization: `Bearer ${ADMIN_KEY}` }, body: '{"who":"api:1"}' };
  const answer = await fetch(`${gateway.origin}/admin/people/suspend`, suspension);
  expect([(await answer.json()).known, await isAccepted()]).toEqual([true, false]);
  const { people } = await adminJson(gateway, "/people");
  expect(people.map(({ identity, state }) => `${identity.split(":")[0]} ${state}`).sort()).toEqual([
    "api suspended",
    "monban active",
    "service active",
  ]);
});

test("the activity page shows each write of format 1 once, and admits that it cannot tell their records", async () => {
  const { gateway } = await open("format-1.zip");
  const [{ time }] = await auditRecords(gateway, { event: "write_sending" });
  const owner = await ownerBrowser(gateway);
  const search = (query) => owner.open(`${gateway.origin}/activity?day=${time.slice(0, 10)}&${query}`);

  const { html } = await search("only=writes&tenant=second");
  const results = Array.from(html.matchAll(/class="badge[^>]*>([^<]*)/g), ([, text]) => text);
  expect(results.sort()).toEqual(["Approved, not sent", "Done", "Rejected", "Result unknown", "Waits for approval"]);
  expect(textOf(await search("record=47"))).toContain("2 writes in this period name no record");
  expect(await auditRecords(gateway, { event: "write_sending", tenantName: "second" })).toHaveLength(2);
});

test("a form that was opened before the upgrade is called out of date", async () => {
  const { gateway } = await open("format-1.zip");
  const owner = await ownerBrowser(gateway);
  const page = await owner.open(`${gateway.origin}/account`);
  const html = page.html.replace(/<input type="hidden" name="(shown_to|form_id)"[^>]*>/g, "");
  expect(textOf(await owner.submit({ ...page, html }))).toContain("The form is out of date");
});

test("the plans of format 2 wait out its pause, and are finished without repeating a step", async () => {
  const { gateway, token, plans } = await open("format-2.zip");
  const client = await connect(gateway.url(), token);
  const commit = (name) => client.call("commit", { id: plans[name] });
  const isWrite = ({ method, url }) => method === "POST" && url.pathname === "/rows";
  const memos = () => provider.requests.filter(isWrite).map(({ url }) => url.searchParams.get("memo"));
  provider.requests.length = 0;

  expect(await commit("halfSent")).toMatchObject({ error: { type: "forbidden" }, data: { sent: 1, unsent: "2-3" } });
  await adminJson(gateway, "/resume", "POST", {});
  for (const _ of ["finished", "repeated"])
    expect(await commit("halfSent")).toMatchObject({ outcome: "ok", data: { sent: 3 } });
  const waiting = await commit("waiting");
  expect([waiting.error.type, memos()]).toEqual(["approval_required", ["half 2", "stored"]]);

  const { browser, page } = await signedInBrowser(waiting.error.approval.url);
  expect(textOf(page)).toMatch(/waiting 1.*waiting 2/);
  await decide(browser, waiting);
  const { api } = provider;
  onTestFinished(() => void Object.assign(provider, { api }));
  provider.api = (request) => (isWrite(request) ? { body: { id: "new" } } : api(request));
  expect([(await commit("waiting")).outcome, memos().slice(2)]).toEqual(["ok", ["waiting 1", "waiting 2", "new"]]);
});

test("the people of format 2 keep their role, their suspension and their OAuth connection", async () => {
  const { gateway, oauth } = await open("format-2.zip");
  const { people } = await adminJson(gateway, "/people");
  const person = (identity) => people.find((each) => each.identity === identity);
  expect([person("api:2"), person("api:3")]).toMatchObject([
    { state: "active", roles: ["controller"] },
    { state: "suspended" },
  ]);
  provider.user = "3";
  const { page } = await signedInBrowser(`${gateway.origin}/sign-in`);
  expect([page.status, textOf(page)]).toEqual([403, expect.stringContaining("suspended")]);

  // A grant is bound to the address that the gateway had. The requests still go to the one that it listens on.
  await gateway.restart({ secrets: { MONBAN_PUBLIC_URL: oauth.origin } });
  expect(await acceptsToken(gateway.url(), oauth.tokens.access_token)).toBe(true);
  const renewed = await plainOAuthClient(gateway).refresh({ ...oauth.tokens, client_id: oauth.clientId });
  expect(renewed.status).toBe(200);
  const client = await connect(gateway.url(), renewed.access_token);
  expect((await client.call("current_user")).data).toMatchObject({ subject: "2", roles: ["controller"] });
  expect((await client.call("api_get", { path: "/tenants" })).outcome).toBe("ok");

  await adminJson(gateway, "/people/remove", "POST", { line: "api:2", roles: ["controller"] });
  expect((await client.call("current_user")).data.roles ?? []).toEqual([]);
});

const signatures = (tools) =>
  tools.map(({ name, inputSchema: { properties, required = [] } }) => {
    const names = Object.keys(properties).map((key) => (required.includes(key) ? `${key}*` : key));
    return `${name}(${names.join(", ")})`;
  });

test("the presets' own tools keep their arguments", () => {
  // A preset for sign-in has no tools, and may be incomplete without the user's issuer.
  const hasServices = (name) => /^services:/m.test(readFileSync(join(ROOT, "schemas", name, "monban.yaml"), "utf8"));
  const presets = readdirSync(join(ROOT, "schemas")).filter((name) => !name.includes(".") && hasServices(name));
  const tools = presets.flatMap((name) =>
    Object.entries(loadConfig(join(ROOT, "schemas", name, "monban.yaml")).config.narrowTools),
  );
  expect(tools.map(([name, tool]) => `${name}(${Object.keys(tool.arguments).join(", ")})`)).toMatchSnapshot();
});

test("the error types stay", () => {
  expect(FAILURE_TYPES).toMatchSnapshot();
});
