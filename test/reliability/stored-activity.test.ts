import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { auditRecords, ownerBrowser, textOf } from "../support/people.ts";
import { ROOT } from "../support/project.ts";
import { serve, untilEnd } from "../support/suite.ts";
import { storedProject } from "./stored-state.ts";

const { provider, options } = await storedProject();
untilEnd(provider);
const { "known.json": _, ...files } = unzipSync(readFileSync(join(ROOT, "test/fixtures/state/format-1.zip")));
const gateway = await serve({ ...options, files: { ...options.files, ...files } });

test("the activity page shows each write of format 1 once, and admits that it cannot tell their records", async () => {
  const [{ time }] = await auditRecords(gateway, { event: "write_sending" });
  const owner = await ownerBrowser(gateway);
  const search = (query) => owner.open(`${gateway.origin}/activity?day=${time.slice(0, 10)}&${query}`);

  const { html } = await search("only=writes&tenant=second");
  const results = Array.from(html.matchAll(/class="badge[^>]*>([^<]*)/g), ([, text]) => text);
  expect(results.sort()).toEqual(["Approved, not sent", "Done", "Rejected", "Result unknown", "Waits for approval"]);
  expect(textOf(await search("record=47"))).toContain("2 writes in this period name no record");
  expect(await auditRecords(gateway, { event: "write_sending", tenantName: "second" })).toHaveLength(2);
});
