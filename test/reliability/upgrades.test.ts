// What a release offered or stored must hold in every later one: a snapshot here may gain lines, and never lose one.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import { FAILURE_TYPES } from "../../src/base/failure.ts";
import { loadConfig } from "../../src/compile/config/load.ts";
import { connect } from "../support/client.ts";
import { startGateway } from "../support/gateway.ts";
import { adminJson, auditRecords, decide, newBrowser, textOf } from "../support/people.ts";
import { ADMIN_KEY, ROOT } from "../support/project.ts";
import { untilEnd } from "../support/suite.ts";
import { storedProject } from "./stored-state.ts";

const STATES = join(ROOT, "test/fixtures/state");
const { provider, options } = await storedProject();
untilEnd(provider);

test.each(readdirSync(STATES))("the state in %s opens whole", async (name) => {
  const { "known.json": json, ...files } = unzipSync(readFileSync(join(STATES, name)));
  const { token, service, drafts, refreshToken } = JSON.parse(Buffer.from(json));
  provider.refresh.set(refreshToken, "1");
  const gateway = await startGateway({ ...options, files: { ...options.files, ...files } });
  onTestFinished(() => gateway.stop());
  const client = await connect(gateway.url(), token);
  const commit = (state) => client.call("commit", { id: drafts[state] });

  const events = (await auditRecords(gateway)).map(({ event }) => event);
  expect(events).toEqual(expect.arrayContaining(["sign_in", "token_created", "draft_approved", "write_sending"]));
  expect((await client.call("current_user")).data.subject).toBe("1");
  expect((await (await connect(gateway.url(), service)).call("current_user")).data.scopes).toEqual(["mcp:read"]);
  expect((await client.call("api_get", { path: "/rows" })).tenant).toEqual({ id: 2, label: "Second" });
  expect(Object.fromEntries((await client.call("drafts")).data.map(({ state, id }) => [state, id]))).toEqual(drafts);
  expect(signatures(await client.tools())).toMatchSnapshot();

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

  const [browser, waiting] = [newBrowser(), await commit("waiting")];
  await browser.submit(await browser.open(waiting.error.approval.url));
  expect(textOf(await decide(browser, waiting))).toMatch(/Approved.*query.memo waiting/);
});

test("people whom format 1 stored can be listed and suspended before they sign in again", async () => {
  const { "known.json": json, ...files } = unzipSync(readFileSync(join(STATES, "format-1.zip")));
  const gateway = await startGateway({ ...options, files: { ...options.files, ...files } });
  onTestFinished(() => gateway.stop());
  const headers = { authorization: `Bearer ${JSON.parse(Buffer.from(json)).token}` };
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
