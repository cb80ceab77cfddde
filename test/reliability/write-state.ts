// Writes the stored state of a new format: node test/reliability/write-state.ts test/fixtures/state/format-N.zip
import { globSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { zipSync } from "fflate";
import { connect } from "../support/client.ts";
import { startGateway } from "../support/gateway.ts";
import { decide, signedIn } from "../support/people.ts";
import { LONG, storedProject } from "./stored-state.ts";

const { provider, options } = await storedProject();
const gateway = await startGateway(options);

const { browser } = await signedIn(gateway.url());
const made = await browser.submit(await browser.open(`${gateway.origin}/account`), { access: "write", days: "3650" });
const [token] = made.html.match(/monban_\w+/);
const client = await connect(gateway.url(), token);
await client.call("set_current_tenant", { tenant_id: 2 });

const { handle, url } = (await client.call("upload_link")).data;
await fetch(url, { method: "PUT", body: "%PDF-1.7" });
const drafts = {};
for (const state of ["waiting", "approved", "rejected", "sent", "outcome_unknown"]) {
  const args = { path: "/rows", query: { tenant: "2", memo: state } };
  const draft = await (state === "approved"
    ? client.call("api_put", { ...args, body: { handle } })
    : client.call("api_post", args));
  drafts[state] = draft.error.approval.id;
  if (state !== "waiting") await decide(browser, draft, state === "rejected" ? "reject" : "approve");
  const { api } = provider;
  if (state === "outcome_unknown")
    provider.api = (request) => (request.method === "POST" ? { status: 500 } : api(request));
  if (state === "sent" || state === "outcome_unknown") await client.call("commit", { id: drafts[state] });
}
const service = await gateway.token({ user: "reports", scopes: ["mcp:read"], expires: LONG });
await gateway.kill();

// An unused connection forgets its tenant after 400 days, and the test must outlive that.
for (const file of globSync(`${gateway.stateFolder}/do/*-UserState/${"?".repeat(64)}.sqlite`)) {
  const database = new DatabaseSync(file);
  database.exec("UPDATE tenants SET expires_at = expires_at * 2");
  database.close();
}

const known = { token, service, drafts, refreshToken: [...provider.refresh.keys()].at(-1) };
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
