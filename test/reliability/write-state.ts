// Writes the stored state of a new format: node test/reliability/write-state.ts test/fixtures/state/format-N.zip
import assert from "node:assert/strict";
import { globSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { zipSync } from "fflate";
import { connect } from "../support/client.ts";
import { startGateway } from "../support/gateway.ts";
import { adminJson, decide, signedIn } from "../support/people.ts";
import { storedProject } from "./stored-state.ts";

const { provider, options } = await storedProject();
const gateway = await startGateway(options);

const { browser } = await signedIn(gateway.url());
const made = await browser.submit(await browser.open(`${gateway.origin}/account`), { access: "write", days: "3650" });
const [token] = made.html.match(/monban_\w+/);
const client = await connect(gateway.url(), token);
await client.call("set_current_tenant", { tenant_id: 2 });

const { handle, url } = (await client.call("upload_link")).data;
await fetch(url, { method: "PUT", body: "%PDF-1.7" });
const { api } = provider;
const drafts = {};
for (const state of ["waiting", "approved", "rejected", "sent", "outcome_unknown"]) {
  const args = { path: "/rows", query: { tenant: "2", memo: state } };
  const draft = await (state === "approved"
    ? client.call("api_put", { ...args, body: { handle } })
    : client.call("api_post", args));
  drafts[state] = draft.error.approval.id;
  if (state !== "waiting") await decide(browser, draft, state === "rejected" ? "reject" : "approve");
  if (state === "outcome_unknown")
    provider.api = (request) => (request.method === "POST" ? { status: 500 } : api(request));
  if (state === "sent" || state === "outcome_unknown") await client.call("commit", { id: drafts[state] });
}
const service = await gateway.token({ user: "reports", scopes: ["mcp:read"], expires: "3650d" });
const refreshToken = [...provider.refresh.keys()].at(-1);

const changePeople = (action, change) => adminJson(gateway, `/people/${action}`, "POST", change);
await changePeople("add", { line: "api:2", roles: ["controller"] });
provider.user = "2";
const { state } = await signedIn(gateway.url());
const oauth = { origin: gateway.origin, clientId: state.client.client_id, tokens: state.tokens };
const colleaguesRefreshToken = [...provider.refresh.keys()].at(-1);
provider.user = "3";
await signedIn(gateway.url());
await changePeople("suspend", { who: "api:3" });

// Each later step holds a value from the first step's reply.
const plan = (name) =>
  client.call("run", {
    code: `const post = (memo) => api.post("/rows", { query: { tenant: "2", memo } });
      const { id } = await post("${name} 1");
      await post("${name} 2");
      await post(id);`,
  });
const [waiting, halfSent] = [await plan("waiting"), await plan("half")];
const plans = { waiting: waiting.error.approval.id, halfSent: halfSent.error.approval.id };
await decide(browser, halfSent);
// A pause stops the plan after its first step, and stays in the state.
provider.api = async (request) => {
  if (request.method !== "POST") return api(request);
  await adminJson(gateway, "/pause", "POST", {});
  return { body: { id: "stored" } };
};
assert.equal((await client.call("commit", { id: plans.halfSent })).data.sent, 1);
await gateway.kill();

// No setting lets these last for decades, as the test must. Doubling a time since 1970 adds more than fifty years.
for (const file of globSync(`${gateway.stateFolder}/do/*-{UserState,Directory}/${"?".repeat(64)}.sqlite`)) {
  const database = new DatabaseSync(file);
  const tables = file.includes("-UserState") ? ["oauth_records", "connections", "tenants"] : ["oauth_records"];
  for (const table of tables) database.exec(`UPDATE ${table} SET expires_at = expires_at * 2`);
  database.exec(`UPDATE oauth_records SET value = json_set(value, '$.expiresAt', (value ->> 'expiresAt') * 2)
    WHERE value ->> 'expiresAt'`);
  database.close();
}

const known = { token, service, drafts, refreshToken, plans, oauth, colleaguesRefreshToken };
const stored = readdirSync(join(gateway.stateFolder, "do"), { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile() && !entry.name.endsWith("-shm"))
  .map(({ parentPath, name }) => join(parentPath, name))
  .map((file) => [relative(gateway.project.folder, file), readFileSync(file)]);
writeFileSync(
  process.argv[2],
  zipSync({ ...Object.fromEntries(stored), "known.json": Buffer.from(JSON.stringify(known)) }),
);
await gateway.stop();
provider.stop();
process.exit();
