// The real wrangler, against a stand-in for Cloudflare's API.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { checkOwnership, checkStores } from "../../src/cli/deploy/preflight.ts";
import { deployedSecrets } from "../../src/cli/deploy/wrangler.ts";
import { readWranglerConfig } from "../../src/cli/deploy/wrangler-config.ts";
import { deployedOrigin } from "../../src/cli/deployed-url.ts";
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

const savedSecrets = () => globSync(join(stats.folder, ".monban/deployed-secrets-*"));

beforeEach(() => {
  account.workers.clear();
  account.failing = undefined;
});

test("a first deploy survives a failure without showing a secret, and a later one keeps the secrets and stores", async () => {
  account.failing = /^POST .*\/subdomain$/;
  const afterUpload = await stats.monban(["deploy"]);
  const kept = () => [binding("MONBAN_SECRET").text, binding("OAUTH_KV").namespace_id];
  const [secret, namespace] = kept();
  expect([afterUpload.code, (afterUpload.stdout + afterUpload.stderr).includes(secret)]).toEqual([1, false]);
  expect(afterUpload.stderr).toContain(savedSecrets()[0]);
  expect(readFileSync(savedSecrets()[0], "utf8")).toContain(`MONBAN_SECRET=${secret}`);

  // A retry finds the namespace by this id, even if no Worker was uploaded.
  expect(readFileSync(join(stats.folder, "wrangler.toml"), "utf8")).toContain(`id = "${namespace}"`);

  account.failing = undefined;
  const worker = account.workers.get("stats");
  worker.bindings = worker.bindings.filter(({ name }) => name !== "MONBAN_ADMIN_KEY");
  const { code, stdout } = await stats.monban(["deploy", "--url", notSetUp.origin]);
  expect([code, kept(), stdout.includes(secret), account.namespaces.length]).toEqual([
    0,
    [secret, namespace],
    false,
    2,
  ]);
  for (const printed of [`MONBAN_ADMIN_KEY=${binding("MONBAN_ADMIN_KEY").text}`, "secret put ESTAT_APP_ID"])
    expect(stdout).toContain(printed);
  expect(stdout).toMatch(/ok +reachability[\s\S]*FAILED +OAuth metadata[\s\S]*deployed, but not ready/);
  expect(deployedOrigin(stats.folder)).toBe(notSetUp.origin);
});

test("another's Worker of the same name is refused, and so is another project's gateway, until --overwrite", async () => {
  const theirs = { bindings: [{ name: "ESTAT_APP_ID", type: "secret_text", text: "theirs" }] };
  account.workers.set("stats", theirs);
  expect(await stats.monban(["deploy"])).toMatchObject({ code: 1, stderr: expect.stringContaining("--overwrite") });
  expect(account.workers.get("stats")).toBe(theirs);

  const config = await readWranglerConfig(target);
  const checkGatewayOf = (text) => {
    const id = { name: "MONBAN_PROJECT_ID", type: "plain_text", text };
    account.workers.set("stats", { bindings: [{ name: "SHIPPED_CATALOG", type: "assets" }, id] });
    return checkOwnership(target, config, []);
  };
  await expect(checkGatewayOf(config.bindings.vars.MONBAN_PROJECT_ID)).resolves.toBeUndefined();
  await expect(checkGatewayOf("a colleague's")).rejects.toThrow("another project");

  expect((await stats.monban(["deploy", "--overwrite", "--no-doctor"])).code).toBe(0);
  expect([binding("MONBAN_PROJECT_ID").text, binding("MONBAN_SECRET").type]).toEqual([
    config.bindings.vars.MONBAN_PROJECT_ID,
    "secret_text",
  ]);
});

test("secrets that cannot be listed are not taken to be missing", async () => {
  account.failing = /secrets$/;
  await expect(deployedSecrets(target)).rejects.toThrow("wrangler login");
});

test("an environment without its stores is refused, with the lines that give it them", async () => {
  const staged = project({ "wrangler.toml": `${toml}\n[env.prod]\n` });
  const check = () => readWranglerConfig({ folder: staged.folder, env: "prod" }).then(checkStores);
  const { message } = await check().catch((error) => error);
  expect(message).toContain("[[env.prod.durable_objects.bindings]]");
  staged.write({ "wrangler.toml": `${toml}\n[env.prod]\n${message.slice(message.indexOf("[["))}` });
  await expect(check()).resolves.toBeUndefined();
});
