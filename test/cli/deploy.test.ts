import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/project.ts";
import { project } from "../support/suite.ts";

const MONBAN_WRANGLER = join(ROOT, "test/support/wrangler-stand-in.mjs");
const newProject = () => project({ "monban.yaml": { extends: ["estat"] } });
const account = ({ folder }) => JSON.parse(readFileSync(join(folder, "account.json"), "utf8"));

test("the gateway's secrets are made once, and never replaced", async () => {
  const stats = newProject();
  const first = await stats.monban(["deploy"], { MONBAN_WRANGLER });
  const secrets = account(stats);
  expect(secrets).toEqual({
    MONBAN_SECRET: expect.stringMatching(/^[\w-]{43}$/),
    MONBAN_ADMIN_KEY: expect.stringMatching(/^[\w-]{43}$/),
  });
  for (const printed of [secrets.MONBAN_ADMIN_KEY, "secret put ESTAT_APP_ID", "https://stats.example.com/mcp"])
    expect(first.stdout).toContain(printed);

  const second = await stats.monban(["deploy"], { MONBAN_WRANGLER });
  expect([second.code, account(stats), second.stdout.includes("MONBAN_ADMIN_KEY")]).toEqual([0, secrets, false]);
  expect((await stats.monban(["connect", "claude"])).stdout).toBe("https://stats.example.com/mcp\n");
});

test("where the secrets cannot be listed, nothing is deployed", async () => {
  const stats = newProject();
  const { code, stderr } = await stats.monban(["deploy"], { MONBAN_WRANGLER, SIGNED_OUT: "1" });
  expect([code, existsSync(join(stats.folder, "account.json"))]).toEqual([1, false]);
  expect(stderr).toContain("wrangler login");
});
