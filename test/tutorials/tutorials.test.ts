// Step 1 of each page makes the package, and the last steps need real accounts, so they are not run here.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startInventory, USUAL_ORIGIN } from "../../examples/inventory/service.ts";
import { seedCompanies } from "../../examples/practice-freee/books.ts";
import { startPracticeFreee } from "../../examples/practice-freee/service.ts";
import { newBrowser, textOf } from "../support/people.ts";
import { ROOT } from "../support/project.ts";
import { untilEnd } from "../support/suite.ts";
import { readTutorial } from "./reader.ts";

const inventory = untilEnd(await startInventory());
const freee = untilEnd(await startPracticeFreee());

test("the tutorial leads from a document to a clerk's write that a manager approves", async () => {
  const reader = readTutorial("docs/tutorial.md", { [USUAL_ORIGIN]: inventory.origin });
  const { reservations } = inventory.tenants.get("hardware");
  for (const step of [2, 3, 4]) await reader.step(step);
  await reader.makeToken(newBrowser(), { account: "east-clerk" });
  for (const step of [5, 6]) await reader.step(step);

  const page = await reader.approve(newBrowser(), { account: "manager" });
  expect(textOf(page)).toMatch(/east-clerk.*Example Hardware.*Hex bolt M8 SKU-100/);
  expect(reservations.size).toBe(0);
  for (const step of [7, 8]) await reader.step(step);
  expect([...reservations.values()]).toMatchObject([{ sku: "SKU-100", quantity: 5, reference: "order-1042" }]);
});

test("the freee tutorial leads to a month's sales and a bulk correction", async () => {
  const reader = readTutorial("docs/tutorial-freee.ja.md", { "http://127.0.0.1:8791": freee.origin }, [
    "examples/practice-freee/practice.yaml",
  ]);
  const browser = newBrowser();
  await reader.step(2);
  const refusal = await browser.walk(`${reader.origin()}/account`);
  expect([refusal.status, textOf(refusal)]).toEqual([403, expect.stringContaining("freee:1001")]);
  await reader.step(3);
  await reader.makeToken(browser);
  await reader.step(4);
  expect(readFileSync(join(reader.folder, "reports/uriage.csv"), "utf8")).toContain("2,見本工業,3245000");

  const recipe = readFileSync(join(ROOT, "schemas/freee/recipes/bulk-correction.md"), "utf8");
  reader.write("shusei.js", /^```js\n(.*?)^```/ms.exec(recipe)[1]);
  await reader.step(5);
  expect(textOf(await reader.approve(browser))).toMatch(/見本商店.*消耗品費.*通信費/);
  const expected = seedCompanies();
  expect(freee.companies).toEqual(expected);
  await reader.step(6);
  for (const deal of expected[0].deals) if (deal.partner_id === 13) deal.details[0].account_item_id = 103;
  expect(freee.companies).toEqual(expected);
});
