import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RESERVE_SCRIPT, STOCK_SCRIPT } from "../../examples/inventory/showcase.ts";
import { decide, signedIn, textOf } from "../support/people.ts";
import { ROOT } from "../support/project.ts";
import { serveDemo } from "../support/suite.ts";

const { gateway, inventory } = await serveDemo();
const hardware = inventory.tenants.get("hardware");
const manager = await signedIn(gateway.url(), { account: "manager" });
const clerk = await signedIn(gateway.url("stock"), { account: "east-clerk" });
const headOffice = await signedIn(gateway.url(), { account: "head-office" });
const EAST = { sku: "SKU-100", warehouseId: "WH-EAST" };

test("get_stock_summary takes its tenant from the caller, and shows no cost or internal URL", async () => {
  const garden = await signedIn(gateway.url("stock"), { account: "garden-clerk" });
  const [ours, theirs] = [await clerk.call("get_stock_summary", EAST), await garden.call("get_stock_summary", EAST)];
  expect(ours.data).toEqual({ ...EAST, name: "Hex bolt M8", onHand: 120, reserved: 0, available: 120 });
  expect(theirs).toMatchObject({ data: { onHand: 700 }, tenant: { id: "garden" } });
  expect(ours.text).not.toContain(inventory.origin);
  const tool = (await clerk.tools()).find(({ name }) => name === "get_stock_summary");
  expect(Object.keys(tool.inputSchema.properties)).toEqual(["sku", "warehouseId", "cursor"]);
});

test.each([
  ["get_stock_summary", { ...EAST, warehouseId: "WH-WEST" }, "forbidden"],
  ["get_stock_summary", { ...EAST, tenant: "garden" }, "schema_validation"],
  ["get_stock_summary", { ...EAST, select: "unitCost" }, "schema_validation"],
  ["api_get", { path: "/stock" }, "unknown_operation"],
  ["get_stock_summary", { ...EAST, sku: "SKU-999" }, "upstream_rejected"],
])("%s %j is %s, without the upstream's words", async (tool, args, type) => {
  const { error } = await clerk.call(tool, args);
  expect([error.type, error.upstream]).toEqual([type, undefined]);
});

test("a clerk gets no further on the wide server, and a manager never sees the cost", async () => {
  const wide = await signedIn(gateway.url(), { account: "east-clerk" });
  expect((await wide.call("api_get", { path: "/stock" })).error.type).toBe("forbidden");
  expect((await wide.call("get_stock_summary", EAST)).outcome).toBe("ok");
  const all = await manager.call("api_get", { path: "/stock", pages: 5 });
  expect([all.outcome, all.data.items.length, all.text.includes("unitCost")]).toEqual(["ok", 10, false]);
});

test.each(["README.md", "README.ja.md"])("%s shows the demo's first script and its real answer", async (file) => {
  const [, script, answer] = /```js\n(.*?)\n```.*?```json\n(.*?)```/s.exec(readFileSync(join(ROOT, file), "utf8"));
  expect(script).toBe(STOCK_SCRIPT);
  const result = JSON.parse((await headOffice.call("run", { code: script })).text);
  expect(result).toEqual({ ...JSON.parse(answer), source: { retrievedAt: expect.any(String) } });
  for (const { name, stock } of inventory.tenants.values())
    expect(result.data[name]).toBe(stock.reduce((sum, { available }) => sum + available, 0));
});

test("the demo's plan covers both tenants with no warning, and its page has names beside ids", async () => {
  const plan = await headOffice.call("run", { code: RESERVE_SCRIPT });
  expect([plan.error.type, plan.error.approval.steps, plan.warnings]).toEqual(["approval_required", 8, undefined]);
  const page = textOf(await headOffice.browser.open(plan.error.approval.url));
  for (const shown of [/East warehouse WH-EAST/, /Hex bolt M8 SKU-100/, /Clay pot SKU-100/])
    expect(page).toMatch(shown);
  expect(page).not.toMatch(/not found|could not be looked up/);
});

const reserve = (reference) =>
  manager.call("api_post", { path: "/reservations", body: { ...EAST, quantity: 5, reference } });
const commit = ({ error }) => manager.call("commit", { id: error.approval.id });

test("reserving stock goes from draft to approval to commit, and conflicts where the stock moved", async () => {
  const [first, second] = [await reserve("order-1"), await reserve("order-2")];
  expect(textOf(await decide(manager.browser, first))).toMatch(
    /Example Hardware.*Units to reserve.*Units available = 120/,
  );
  await decide(manager.browser, second);
  expect(hardware.reservations.size).toBe(0);

  expect((await commit(first)).data).toMatchObject({ reference: "order-1" });
  expect((await commit(second)).error).toMatchObject({
    type: "conflict",
    message: expect.stringContaining("Units available"),
  });
  expect([...hardware.keys.keys()]).toEqual([first.error.approval.id]);
});

test("a document goes up and comes down", async () => {
  const draft = await manager.call("api_post", {
    path: "/documents",
    body: { file: { name: "note.txt", text: "納品書" } },
  });
  await decide(manager.browser, draft);
  const { id } = (await commit(draft)).data;
  expect((await manager.call("api_get", { path: `/documents/${id}/content` })).data).toBe("納品書");
});
