import { join } from "node:path";
import { expect, test } from "vitest";
import { signIn } from "../../examples/inventory/sign-in.ts";
import { launchChromium } from "../support/chromium.ts";
import { toolCaller } from "../support/client.ts";
import { serveDemo, upstreamServer } from "../support/suite.ts";

const { gateway } = await serveDemo();
const clientPage = await upstreamServer();
const browser = await launchChromium();

const WORDS = {
  en: { allow: "Allow", approve: "Approve", unsent: "not sent yet", revoke: "Revoke", signIn: "Sign in" },
  ja: {
    allow: "許可",
    approve: "承認する",
    unsent: "まだ送信されていません",
    revoke: "取り消す",
    signIn: "サインイン",
  },
};

test.skipIf(!browser).each([
  ["en", 1000],
  ["ja", 375],
])("in %s at %i pixels, a person consents, signs in, approves and revokes", async (locale, width) => {
  const words = WORDS[locale];
  const context = await browser.newContext({ locale, viewport: { width, height: 700 }, javaScriptEnabled: false });
  const page = await context.newPage();
  const complaints = [];
  page.on("console", (message) => message.text().includes("Content Security") && complaints.push(message.text()));

  async function look(name) {
    expect(await page.getAttribute("html", "lang")).toBe(locale);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBeLessThanOrEqual(width);
    const folder = process.env.SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}-${locale}.png`), fullPage: true });
  }
  async function press(name) {
    const loaded = page.waitForEvent("load");
    await page.getByRole("button", { name, exact: true }).first().press("Enter");
    await loaded;
  }
  const visit = (path, name) => page.goto(new URL(path, gateway.origin).href).then(() => look(name));
  const submit = () => Promise.all([page.waitForEvent("load"), page.locator("button").first().click()]);

  async function walk(url) {
    await visit(url, "consent");
    await press(words.allow);
    await submit();
    return { status: 0, url: new URL(page.url()) };
  }
  const connected = await signIn(gateway.url(), {}, { walk }, `${clientPage.origin}/callback`);
  const client = toolCaller(connected.client);
  const body = { sku: "SKU-100", warehouseId: "WH-EAST", quantity: 5, reference: `order-1042-${locale}` };
  const { approval } = (await client.call("api_post", { path: "/reservations", body })).error;

  await context.clearCookies();
  await visit(approval.url, "sign-in");
  await press(words.signIn);
  await submit();
  await look("approval");
  await visit("/approvals", "inbox");
  await page.goto(approval.url);
  await press(words.approve);
  expect(await page.getByRole("status").textContent()).toContain(words.unsent);
  expect((await client.call("commit", { id: approval.id })).outcome).toBe("ok");

  await visit((await client.call("upload_link")).data.url, "upload");
  await page.setInputFiles("[type=file]", { name: "納品書.txt", mimeType: "text/plain", buffer: Buffer.from("1") });
  await submit();
  await look("uploaded");
  for (const [path, name] of [
    ["/", "home"],
    ["/link/inventory", "link"],
    ["/activity", "activity"],
    ["/account", "account"],
  ])
    await visit(path, name);

  await press(words.revoke);
  const headers = { authorization: `Bearer ${connected.state.tokens.access_token}` };
  expect([(await fetch(gateway.url(), { method: "POST", headers })).status, complaints]).toEqual([401, []]);
});
