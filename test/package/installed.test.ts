// The packed package in an empty folder, used as the README says.
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { connect, toolCaller } from "../support/client.ts";
import { operation } from "../support/document.ts";
import { eventually } from "../support/eventually.ts";
import { startProcess } from "../support/gateway.ts";
import { answerAsModel } from "../support/messages-api.ts";
import { OWN_SECRETS, openApi, ROOT } from "../support/project.ts";
import { project, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer(() => ({ body: { items: ["bolt"] } }));
const model = await upstreamServer(answerAsModel);
const documentOf = (...paths) =>
  openApi(upstream.origin, Object.fromEntries(paths.map((path) => [path, { get: operation() }])));
const user = project({ "api.json": documentOf("/items") });
const cwd = user.folder;
// npm's own settings for this checkout must not reach the user's folder.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/.test(name)),
);
const run = async (command, args, options) =>
  (await promisify(execFile)(command, args, { cwd, env, ...options })).stdout;
// npx takes longer to start than most commands do, so only `init` and `stdio` go through it.
const installed = (name, ...args) => run(join(cwd, "node_modules/.bin", name), args);

/**
 * Copies the checkout's dependencies, because unpacking them is half of this file's cost. npm still checks them against
 * the package: it fetches any that is missing, and removes any that the package does not declare.
 */
function copyDependencies() {
  const { packages } = JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8"));
  const isTopLevel = (path) => path.lastIndexOf("node_modules/") === 0;
  for (const [path, { dev }] of Object.entries(packages))
    if (isTopLevel(path) && !dev && existsSync(join(ROOT, path)))
      cpSync(join(ROOT, path), join(cwd, path), { recursive: true, verbatimSymlinks: true });
  mkdirSync(join(cwd, "node_modules/.bin"));
  symlinkSync("../wrangler/bin/wrangler.js", join(cwd, "node_modules/.bin/wrangler"));
}

beforeAll(async () => {
  if (!process.env.FRESH_INSTALL) copyDependencies();
  const tarball = (await run("npm", ["pack", "--silent", "--pack-destination", cwd], { cwd: ROOT })).trim();
  await run("npm", ["init", "-y"]);
  await run("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`]);
  await run("npx", ["--no", "--", "monban", "init", "api.json", "--tools", "generic"]);
}, 600_000);

async function start(args, ready) {
  const running = await startProcess(args, { cwd, env }, ready);
  onTestFinished(running.kill);
  const origin = `http://localhost:${running.match[1]}`;
  const token = (await installed("monban", "token", "create", "--url", origin, "--user", "reader")).trim();
  return { url: `${origin}/mcp`, token };
}

test("wrangler bundles it with no id to copy, and no local secret", async () => {
  user.write({ ".dev.vars": `MONBAN_SECRET=${OWN_SECRETS.MONBAN_SECRET}\n` });
  const report = await installed("wrangler", "deploy", "--dry-run");
  expect(report).toMatch(/env\.USERS[\s\S]*env\.OAUTH_KV/);
  expect(report).toMatch(/quickjs\.wasm.*compiled-wasm/);
  expect(report).not.toContain("MONBAN_SECRET");
});

test("a project in another folder depends on the same tarball", async () => {
  await installed("monban", "init", "kokkai", "--dir", "second");
  expect(readFileSync(join(cwd, "second/package.json"), "utf8")).toMatch(/"file:\/.*monban-[\d.]+\.tgz"/);
});

test("the connector and direct-tools examples reach the upstream", async () => {
  const { url, token } = await start(["node_modules/.bin/monban", "serve", "--port", "0"], /localhost:(\d+)\/mcp/);
  const variables = {
    ANTHROPIC_BASE_URL: model.origin,
    ANTHROPIC_API_KEY: "a-key",
    MONBAN_URL: url,
    MONBAN_TOKEN: token,
  };
  for (const name of ["connector", "direct-tools"]) {
    cpSync(join(ROOT, `examples/messages-api/${name}.ts`), join(cwd, `${name}.mts`));
    const said = await run(process.execPath, [`${name}.mts`], { env: { ...env, ...variables } });
    expect(JSON.parse(said).data, name).toEqual({ items: ["bolt"] });
  }
});

test("stdio serves a local client", async () => {
  const mcp = new Client({ name: "local", version: "1" });
  await mcp.connect(
    new StdioClientTransport({ command: "npx", args: ["--no", "monban", "stdio"], cwd, env, stderr: "ignore" }),
  );
  onTestFinished(() => mcp.close());
  expect((await toolCaller(mcp).call("api_get", { path: "/items" })).data).toEqual({ items: ["bolt"] });
});

test("wrangler dev serves it, and rebuilds when a document or the configuration changes", async () => {
  const dev = ["node_modules/.bin/wrangler", "dev", "--port", "0", "--inspector-port", "0"];
  const { url, token } = await start(dev, /Ready on http:\/\/localhost:(\d+)/);
  const untilServed = (tool, path) =>
    eventually(async () => expect((await (await connect(url, token)).call(tool, { path })).outcome).toBe("ok"), 500);
  await untilServed("api_get", "/items");
  const script = await (await connect(url, token)).call("run", { code: "return api.all('/items');" });
  expect(script.data).toEqual(["bolt"]);
  user.write({ "api.json": documentOf("/items", "/more") });
  await untilServed("api_get", "/more");
  user.write({ "monban.yaml": `${readFileSync(user.configFile, "utf8")}    prefix: shop\n` });
  await untilServed("shop_api_get", "/more");
});
