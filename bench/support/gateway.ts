import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { startRuntime } from "../../src/cli/runtime.ts";
import { compile } from "../../src/compile/compile.ts";
import { writeOutput } from "../../src/compile/output.ts";
import { signedIn } from "../../test/support/people.ts";
import { createProject, OWN_SECRETS } from "../../test/support/project.ts";
import { documentOf, startApi } from "./api.ts";
import { inspect } from "./inspector.ts";

const INSPECTOR_PORT = 19_229;
const UNLIMITED = { callsPerMinute: 10_000_000, signInsPerMinute: 10_000, registrationsPerHour: 10_000 };

/** The deploy bundle with every guard on: OAuth on both sides, the tenant guard, validation, limits and audit. */
export async function startGateway({ operations = 100, inspected = false, appended = "", log = () => {} } = {}) {
  const api = await startApi();
  const project = createProject({
    "api.json": documentOf(api.origin, operations),
    "monban.yaml": {
      limits: { ...UNLIMITED, resultBytes: 200_000 },
      signIn: { allow: ["anyone"] },
      credentials: { api: api.credential },
      tenants: { api: { in: ["query.tenant"], list: [{ service: "api", operation: "/tenants", rows: "@" }] } },
      services: {
        api: { spec: "api.json", credential: "api", tenancy: "api", operations: { "/tenants": { tenantIn: false } } },
      },
    },
  });
  Object.assign(process.env, OWN_SECRETS);
  const compiled = await compile(project.configFile);
  const output = await writeOutput(compiled);
  appendFileSync(output.worker, appended);

  let runtime;
  const gateway = {
    api,
    output,
    async restart() {
      gateway.inspector?.close();
      await runtime?.stop();
      const port = Number(runtime ? new URL(runtime.origin).port : 0);
      const inspectorPort = inspected ? INSPECTOR_PORT : undefined;
      runtime = await startRuntime(
        { ...compiled, output },
        {
          port,
          stateFolder: join(project.folder, "state"),
          inspectorPort,
          log: (lines) => lines.split("\n").forEach(log),
        },
      );
      Object.assign(gateway, {
        origin: runtime.origin,
        inspector: inspected ? await inspect(INSPECTOR_PORT) : undefined,
      });
    },
    /** Someone who has signed in and chosen a tenant. Their requests are plain, so that no client's time counts. */
    async person(user = "1") {
      api.user = user;
      const { token, browser } = await signedIn(`${gateway.origin}/mcp`);
      const headers = {
        authorization: `Bearer ${token}`,
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
      };
      async function send(method, params, expected = '"result"') {
        const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
        const text = await (await fetch(`${gateway.origin}/mcp`, { method: "POST", headers, body })).text();
        if (!text.includes(expected)) throw new Error(`Not ${expected}: ${text.slice(0, 500)}`);
        return text;
      }
      const call = (name, args, outcome = "ok") => send("tools/call", { name, arguments: args }, `\\"${outcome}\\"`);
      await call("set_current_tenant", { tenant_id: 1 });
      return { browser, send, call };
    },
    async stop() {
      gateway.inspector?.close();
      await runtime.stop();
      api.stop();
      project.remove();
    },
  };
  await gateway.restart();
  return gateway;
}

export const envelopeOf = (reply) => JSON.parse(JSON.parse(reply).result.content[0].text);
