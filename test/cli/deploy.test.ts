// The real wrangler, against a stand-in for Cloudflare's API.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { checkOwnership, checkStores } from "../../src/cli/deploy/preflight.ts";
import { deployedSecrets } from "../../src/cli/deploy/wrangler.ts";
import { projectFiles } from "../../src/cli/init/project-files.ts";
import { startCloudflare } from "../support/cloudflare-api.ts";
import { project, untilEnd, upstreamServer } from "../support/suite.ts";

const { account, variables } = untilEnd(await startCloudflare());
// Starting the wrapper in wrangler's bin folder would double the number of processes.
Object.assign(process.env, variables, { MONBAN_WRANGLER: import.meta.resolve("wrangler").replace("file://", "") });
const notSetUp = await upstreamServer(() => ({
  status: 401,
  headers: { "www-authenticate": "resource_metadata" },
  body: {},
}));

// `monban deploy` has already built, and the package's own tests cover the build that wrangler starts.
const toml = projectFiles("stats", {})["wrangler.toml"].replace(/^command = .*\n/m, "");
const stats = project({ "monban.yaml": { extends: ["estat"] }, "wrangler.toml": toml });
const target = { folder: stats.folder };
const binding = (name) => account.workers.get("stats").bindings.find((each) => each.name === name);

beforeEach(() => {
  account.workers.clear();
  account.failing = undefined;
});

test("the gateway's secrets are made once and never replaced, and the result is checked", async () => {
  const first = await stats.monban(["deploy"]);
  expect(first.code, first.stderr).toBe(0);
  const kept = () => [
    binding("MONBAN_SECRET").text,
    binding("MONBAN_ADMIN_KEY").text,
    binding("OAUTH_KV").namespace_id,
  ];
  const before = kept();
  expect(before).toEqual([43, 43, 32].map((length) => expect.stringMatching(`^[\\w-]{${length}}$`)));
  for (const printed of [before[1], "secret put ESTAT_APP_ID", "https://stats.example.workers.dev/mcp"])
    expect(first.stdout).toContain(printed);

  const second = await stats.monban(["deploy", "--url", notSetUp.origin]);
  expect([second.code, kept(), second.stdout.includes("MONBAN_SECRET=")]).toEqual([0, before, false]);
  expect(second.stdout).toMatch(/ok +reachability[\s\S]*FAILED +OAuth metadata[\s\S]*deployed, but not ready/);
  expect((await stats.monban(["connect", "claude"])).stdout).toBe(`${notSetUp.origin}/mcp\n`);
});

test("a deploy that fails after its upload saves the secrets to a file, and prints none", async () => {
  account.failing = /^POST .*\/subdomain$/;
  const { code, stdout, stderr } = await stats.monban(["deploy"]);
  const secret = binding("MONBAN_SECRET").text;
  expect([code, (stdout + stderr).includes(secret)]).toEqual([1, false]);
  const [file] = globSync(join(stats.folder, ".monban/deployed-secrets-*"));
  expect([stderr.includes(file), readFileSync(file, "utf8").includes(secret)]).toEqual([true, true]);
});

test("another's Worker of the same name is refused, and a gateway without secrets is not", async () => {
  const theirs = { bindings: [{ name: "ESTAT_APP_ID", type: "secret_text", text: "theirs" }] };
  account.workers.set("stats", theirs);
  expect(await stats.monban(["deploy"])).toMatchObject({ code: 1, stderr: expect.stringContaining("--overwrite") });
  expect(account.workers.get("stats")).toBe(theirs);

  account.workers.set("stats", { bindings: [{ name: "SHIPPED_CATALOG", type: "assets" }] });
  await expect(checkOwnership(target, "stats", [])).resolves.toBeUndefined();
});

test("secrets that cannot be listed are not taken to be missing", async () => {
  account.failing = /secrets$/;
  await expect(deployedSecrets(target)).rejects.toThrow("wrangler login");
});

test("an environment without its stores is refused, with the lines that give it them", async () => {
  const staged = project({ "wrangler.toml": `${toml}\n[env.prod]\n` });
  const check = () => checkStores({ folder: staged.folder, env: "prod" });
  const { message } = await check().catch((error) => error);
  expect(message).toContain("[[env.prod.durable_objects.bindings]]");
  staged.write({ "wrangler.toml": `${toml}\n[env.prod]\n${message.slice(message.indexOf("[["))}` });
  expect(await check()).toBe("stats-prod");
});
