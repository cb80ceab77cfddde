import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { integer, list, object, operation, query } from "../support/document.ts";
import { startGateway } from "../support/gateway.ts";
import { ADMIN_KEY, openApi, ROOT } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";
import { startUpstream } from "../support/upstream.ts";

const upstream = await upstreamServer(() => ({ body: { items: [{ id: 1 }], total: 1 } }));
const reply = object({ items: list(object({ id: integer })), total: integer });
const paths = {
  "/items": {
    get: operation({ summary: "List items", tags: ["Items"], parameters: [query("offset", integer)], reply }),
    post: operation({ summary: "Create an item", tags: ["Items"] }),
  },
};
const secrets = { SHOP_TOKEN: "the-shop's-token" };
const gateway = await serve({
  args: [],
  config: {
    credentials: { shop: { type: "bearer", token: { env: "SHOP_TOKEN" } } },
    services: { shop: { spec: "api.json", credential: "shop", retries: 0 } },
    recipes: { restock: "restock.md" },
  },
  files: { "api.json": openApi(upstream.origin, paths), "restock.md": "# Restocking\nStart with GET /items." },
  secrets,
});
const { folder } = gateway.project;
const monban = (args, variables = secrets) => gateway.project.monban(args, variables);
const spawnMonban = (args) => gateway.project.spawnMonban(args, secrets);
const url = ["--url", gateway.origin];
const PUBLIC = ["--url", "https://monban.example.com"];
const overview = await spawnMonban(["--help"]);

test.each(readdirSync(join(ROOT, "src/cli/commands")).map((file) => file.replace(".ts", "")))(
  "%s has help with an example",
  async (command) => {
    let help = "";
    const loaded = await import(`../../src/cli/commands/${command}.ts`);
    (loaded.command ?? loaded[command]).configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toContain(`Example:\n  npx --no monban ${command}`);
    expect(overview.stdout).toMatch(new RegExp(`^  ${command} `, "m"));
  },
);

test("--help prints to stdout and exits with 0", async () => {
  expect(overview.code).toBe(0);
  expect(await spawnMonban(["token", "--help"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Example:\n  npx --no monban token"),
  });
});

test("wrong usage exits with 2", async () => {
  for (const args of [["bild"], ["serve", "--port", "x"], ["call", "api_get", "{"], ["connect", "claude"]])
    expect((await monban(args)).code).toBe(2);
});

test("a server that is not monban gives no token", async () => {
  expect(await monban(["token", "create", "--user", "a", "--url", upstream.origin])).toMatchObject({
    code: 1,
    stdout: "",
  });
});

test("call exits by its outcome, and writes only when told to", async () => {
  const call = (tool, ...more) => monban(["call", tool, '{"path":"/items"}', ...url, ...more]);
  expect(await call("api_get")).toMatchObject({ code: 0, stdout: expect.stringContaining('"items":[{"id":1}]') });
  expect(await call("api_post")).toMatchObject({ code: 1, stdout: expect.stringContaining('"forbidden"') });
  expect((await call("api_post", "--write")).stdout).toContain('"approval_required"');
  upstream.answer = () => ({ body: { items: [{ id: 1 }], total: 2 } });
  expect((await spawnMonban(["call", "api_get", '{"path":"/items"}', ...url])).code).toBe(3);
  expect(JSON.parse((await monban(["token", "list", "--json", ...url])).stdout)).toEqual([]);
});

test("a refused token and a gateway that is not running are each named as the cause", async () => {
  const withToken = (...args) => monban(args, { ...secrets, MONBAN_TOKEN: "monban_wrong" });
  const closed = await startUpstream();
  closed.stop();
  const [refused, doctor, stopped] = await Promise.all([
    withToken("call", "api_get", ...url),
    withToken("doctor", ...url),
    withToken("call", "api_get", "--url", closed.origin),
  ]);
  expect(refused.stderr).toMatch(/refused the token.*MONBAN_TOKEN/);
  expect(refused.stderr).toContain(`"npx --no monban doctor --url ${gateway.origin}"`);
  expect(doctor.stdout).toMatch(/FAILED {2}tool list: .*refused the token.*\n$/);
  expect(stopped.stderr).toContain("cannot be reached (ECONNREFUSED), so nothing was sent");
});

const verdicts = ({ stdout }) => stdout.match(/^\w+ +[^:]+/gm).map((line) => line.replace(/ +/, " "));

test("doctor passes each stage, here and at a running gateway", async () => {
  const stages = ["configuration", "reachability", "secrets", "OAuth metadata", "sign-in", "tool list", "one read"];
  for (const args of [[], url]) {
    const report = await monban(["doctor", ...args]);
    expect([report.code, verdicts(report)]).toEqual([0, stages.map((stage) => `ok ${stage}`)]);
  }
});

test("doctor names the stage that fails, and how to mend it", async () => {
  expect(await gateway.project.spawnMonban(["doctor"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("FAILED  secrets: SHOP_TOKEN not set"),
  });
  expect(verdicts(await monban(["doctor", "--url", upstream.origin])).at(-1)).toBe("FAILED reachability");
  upstream.answer = () => ({ status: 401, body: {} });
  expect((await monban(["doctor", ...url])).stdout).toMatch(/FAILED {2}one read: .*Check the credential's secrets/);
});

test.each([
  ["claude-desktop", "https://monban.example.com/mcp\n"],
  ["chatgpt", "https://monban.example.com/mcp\n"],
  ["claude-code", "claude mcp add --transport http monban https://monban.example.com/mcp\n"],
  ["codex", "codex mcp add monban --url https://monban.example.com/mcp\ncodex mcp login monban\n"],
  ["cursor", '"url": "https://monban.example.com/mcp"'],
  ["vscode", '"type": "http"'],
  ["responses-api", '"server_url": "https://monban.example.com/mcp"'],
])("connect %s prints what to paste", async (client, text) => {
  expect((await monban(["connect", client, ...PUBLIC])).stdout).toContain(text);
});

test("the connector's snippet enables only real tools, and with --read-only none that writes", async () => {
  const toolset = async (...more) =>
    JSON.parse((await monban(["connect", "messages-api", ...PUBLIC, ...more])).stdout).tools[0];
  const real = (await (await gateway.client()).tools()).map(({ name }) => name);
  const [all, reading] = [await toolset(), await toolset("--read-only")];
  expect([all.default_config, Object.keys(all.configs)]).toEqual([{ enabled: false }, real]);
  expect(Object.keys(reading.configs)).toEqual(["search", "describe", "api_list_paths", "api_get", "run"]);
});

test("tools prints definitions for the Messages API", async () => {
  const definitions = JSON.parse((await spawnMonban(["tools", "--read-only"])).stdout);
  expect(definitions.find(({ name }) => name === "api_get")).toEqual({
    name: "api_get",
    description: expect.any(String),
    input_schema: expect.objectContaining({ type: "object", required: ["path"] }),
  });
});

test("skill writes the same files as a folder and as a zip", async () => {
  await monban(["skill"]);
  await monban(["skill", "--zip"]);
  const zipped = unzipSync(readFileSync(join(folder, "skills/shop.zip")));
  expect(Object.keys(zipped)).toEqual(["shop/SKILL.md", "shop/references/items.md", "shop/recipes/restock.md"]);
  for (const [path, bytes] of Object.entries(zipped))
    expect(readFileSync(join(folder, "skills", path))).toEqual(Buffer.from(bytes));
});

test("plugin holds the URL and the skill, no secret, and replaces no file of the user's", async () => {
  await monban(["plugin", ...PUBLIC]);
  const files = readdirSync(join(folder, "plugin"), { recursive: true, withFileTypes: true }).filter((each) =>
    each.isFile(),
  );
  const all = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")).join();
  const read = (path) => parse(readFileSync(join(folder, "plugin", path), "utf8"));
  expect(read(".claude-plugin/marketplace.json").plugins).toMatchObject([{ name: "shop", source: "./plugins/shop" }]);
  expect(read("plugins/shop/.mcp.json").mcpServers.monban.url).toBe("https://monban.example.com/mcp");
  expect(read("plugins/shop/apm.yml").dependencies.mcp).toHaveLength(1);
  expect([all.includes("Restocking"), all.includes(ADMIN_KEY), all.includes("shop's")]).toEqual([true, false, false]);

  gateway.project.write({ "mine/.claude-plugin/marketplace.json": "{}" });
  expect((await monban(["plugin", ...PUBLIC, "--out", "mine"])).stderr).toContain("was not written by monban");
});

test("a second gateway on the same state is refused", async () => {
  expect((await monban(["serve", "--port", "0", "--state", gateway.stateFolder])).stderr).toContain("Another monban");
});

test("behind a reverse proxy, every address is the public one", async () => {
  const files = { "api.json": openApi(upstream.origin, paths) };
  const config = { services: { shop: { spec: "api.json" } } };
  const proxied = await startGateway({ config, files, args: ["--public-url", PUBLIC[1]] });
  onTestFinished(proxied.stop);
  const metadata = await (await fetch(`${proxied.origin}/.well-known/oauth-authorization-server`)).json();
  expect(metadata.token_endpoint).toBe(`${PUBLIC[1]}/token`);
  expect((await (await proxied.client()).tools()).map(({ name }) => name)).toContain("api_get");
});
