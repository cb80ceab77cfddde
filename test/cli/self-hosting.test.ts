import { afterAll, expect, test } from "vitest";
import { buildForCloudflare } from "../../src/cli/build-project.ts";
import { compile } from "../../src/compile/compile.ts";
import { connect } from "../support/client.ts";
import { operation } from "../support/document.ts";
import { eventually } from "../support/eventually.ts";
import { startProcess } from "../support/gateway.ts";
import { ADMIN_KEY, environment, MONBAN, openApi } from "../support/project.ts";
import { project, upstreamServer } from "../support/suite.ts";

const INTERNAL = "http://shop.internal:8080";
const upstream = await upstreamServer();
const documentOf = (...paths) =>
  openApi(INTERNAL, Object.fromEntries(paths.map((path) => [path, { get: operation(), post: operation() }])));
const services = { shop: { spec: "api.json", writes: "allow" } };
const config = { allowHttp: [INTERNAL], origins: { [INTERNAL]: upstream.origin }, services };
const shop = project({
  "monban.yaml": config,
  "api.json": documentOf("/admin/users", "/billing", "/items", "/version"),
});

// Only Linux answers on all of 127.0.0.0/8.
const host = process.platform === "linux" ? "127.0.0.2" : "127.0.0.1";
let output = "";
const server = await startProcess(
  [...MONBAN, "serve", "--host", host, "--port", "0"],
  { cwd: shop.folder, env: environment() },
  /(http:\S+)\/mcp/,
  (chunk) => {
    output += chunk;
  },
);
afterAll(server.kill);
const origin = server.match[1];
const { token } = await fetch(`${origin}/admin/tokens`, {
  method: "POST",
  headers: { authorization: `Bearer ${ADMIN_KEY}`, "content-type": "application/json" },
  body: JSON.stringify({ user: "agent", scopes: ["mcp:read", "mcp:write"] }),
}).then((response) => response.json());
const client = await connect(`${origin}/mcp`, token);

const untilRefusing = () => eventually(async () => expect((await fetch(`${origin}/healthz`)).status).toBe(503));

/** Starts a write that the upstream answers only when `finish` is called. */
async function startWrite() {
  const reply = Promise.withResolvers();
  upstream.answer = () => reply.promise;
  const result = client.call("api_post", { path: "/items" });
  await eventually(() => expect(upstream.requests).toHaveLength(1));
  return { result, finish: () => reply.resolve({ body: { id: 7 } }) };
}

test("plain http needs its origin in allowHttp, and then cannot be built for Cloudflare", async () => {
  const configured = (settings) =>
    project({ "monban.yaml": { services, ...settings }, "api.json": documentOf("/items") }).configFile;
  await expect(compile(configured({ allowHttp: ["http://shop.internal"] }))).rejects.toThrow("is not https");
  await expect(compile(configured({ origins: { "https://a.example.com": INTERNAL } }))).rejects.toThrow("in allowHttp");
  const allowed = configured({ allowHttp: [INTERNAL] });
  expect((await compile(allowed)).manifest.services.shop.baseUrl).toBe(INTERNAL);
  await expect(buildForCloudflare(allowed)).rejects.toThrow('Run this project with "npx --no monban serve"');
});

test("it listens on --host, and answers a health probe without a token", async () => {
  expect(new URL(origin).hostname).toBe(host === "127.0.0.1" ? "localhost" : host);
  expect(await (await fetch(`${origin}/healthz`)).json()).toEqual({ status: "ok" });
});

test("doctor passes a token that lacks some rights, and not one that only a public operation accepts", async () => {
  const doctorWhenOnly = async (allowed) => {
    upstream.answer = ({ url }) => ({ status: url.pathname === allowed ? 200 : 403, body: {} });
    return (await shop.monban(["doctor", "--url", origin], { MONBAN_TOKEN: token })).stdout;
  };
  expect(await doctorWhenOnly("/items")).toMatch(/^ok +one read: shop: GET \/items/m);
  expect(upstream.requests.map(({ url }) => url.pathname)).toEqual(["/billing", "/items"]);
  expect(await doctorWhenOnly("/version")).toMatch(/^FAILED +one read/m);
});

test("each of many calls at once leaves its own line in the log", async () => {
  upstream.answer = () => ({ body: { id: 1 } });
  const start = output.length;
  await Promise.all(Array.from({ length: 40 }, () => client.call("api_get", { path: "/version" })));
  await eventually(() => {
    const lines = output.slice(start).split("\n");
    const calls = lines.filter((line) => line.includes("GET /version")).map((line) => JSON.parse(line));
    expect(new Set(calls.map(({ correlationId }) => correlationId)).size).toBe(40);
  });
});

test("a wrong configuration is not loaded, and a reload cuts no write", async () => {
  shop.write({ "monban.yaml": { ...config, servises: {} } });
  await eventually(() => expect(output).toMatch(/servises[\s\S]*Not reloaded/));

  const { result, finish } = await startWrite();
  shop.write({ "monban.yaml": config, "api.json": documentOf("/items", "/more") });
  await eventually(() => expect(output).toContain("shop: 4 operations"));
  await new Promise((resolve) => setTimeout(resolve, 500));
  expect(output).not.toContain("Reloaded");
  finish();
  expect(await result).toMatchObject({ outcome: "ok", data: { id: 7 } });
  await eventually(() => expect(output).toContain("Reloaded"));
  expect((await client.call("api_get", { path: "/more" })).outcome).toBe("ok");
});

test("Ctrl-C refuses new requests, and lets a write finish", async () => {
  const { result, finish } = await startWrite();
  // A terminal signals the whole process group, workerd included.
  process.kill(-server.child.pid, "SIGINT");
  await untilRefusing();
  finish();
  expect(await result).toMatchObject({ outcome: "ok", data: { id: 7 } });
  expect(await server.closed).toEqual([0, null]);
});
