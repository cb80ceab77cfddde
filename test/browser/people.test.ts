import { randomUUID } from "node:crypto";
import { afterEach, describe, expect, test } from "vitest";
import { signIn } from "../../examples/inventory/sign-in.ts";
import { launchChromium } from "../support/chromium.ts";
import { eventually } from "../support/eventually.ts";
import { auditRecords, newBrowser, signedIn } from "../support/people.ts";
import { ADMIN_KEY } from "../support/project.ts";
import { serveTeam } from "../support/team.ts";

const browser = await launchChromium();
afterEach(() => Promise.all(browser?.contexts().map((context) => context.close()) ?? []));

const { gateway, provider, admin, writes, notices } = await serveTeam({ notify: { url: { env: "NOTIFY_URL" } } });

const newProfile = () =>
  browser.newContext({ baseURL: gateway.origin, viewport: { width: 375, height: 700 }, javaScriptEnabled: false });

async function press(page, name, within = page) {
  await Promise.all([
    page.waitForEvent("load"),
    within.getByRole("button", { name, exact: true }).first().press("Enter"),
  ]);
}

/** Signs this browser profile in over HTTP, which is cheaper than through pages, and opens a tab where that leads. */
async function tabOf(name, given, to = "/account") {
  const profile = given ?? (await newProfile());
  const [, csrf] = (await (await profile.request.get("/sign-in")).text()).match(/name="csrf" value="(\w+)"/);
  provider.user = name;
  const form = { csrf, form_id: randomUUID(), ...(name === "owner" ? { admin_key: ADMIN_KEY } : { via: "staff" }) };
  const landed = await profile.request.post("/sign-in?to=/", { form });
  const page = await profile.newPage();
  await page.goto(landed.ok() ? to : landed.url());
  return page;
}
const textOf = (page) => page.locator("main").innerText();
const widthOf = (page) =>
  page.evaluate(() =>
    Math.max(...[...document.querySelectorAll("main button")].map((each) => each.getBoundingClientRect().right)),
  );
const tokensNamed = async (label) => (await admin("/tokens")).tokens.filter((token) => token.label === label);

async function createToken(page, label) {
  await page.getByLabel("Name", { exact: true }).fill(label);
  await press(page, "Create token");
}

describe.skipIf(!browser)("at 375 pixels", () => {
  test("a refused person asks, and the owner admits them with a role in one step", async () => {
    const ann = await tabOf("ann");
    expect(await textOf(ann)).toContain(`npx --no monban people add ann@example.com --url ${gateway.origin}`);
    await ann.getByLabel("A note").fill("<b>New in accounts</b>");
    await press(ann, "Ask for access");
    await ann.reload();
    expect(await textOf(ann)).toContain("Your request is waiting");

    const owner = await tabOf("owner", undefined, "/people");
    const request = owner.locator("form", { hasText: "<b>New in accounts</b>" });
    await request.getByLabel("Role").selectOption("clerk");
    expect(await widthOf(owner)).toBeLessThanOrEqual(375);
    await press(owner, "Admit", request);
    await ann.reload();
    expect(await textOf(ann)).toContain("You are admitted");
    expect(await textOf(await tabOf("ann", ann.context()))).toMatch(/Roles\s+clerk/);
    expect(await auditRecords(gateway, { event: "access_requested" })).toHaveLength(1);
    await eventually(() => expect(notices).toEqual([expect.stringContaining(`${gateway.origin}/people`)]));
  });

  test("the owner pauses and resumes writes, and finds, suspends and restores a person", async () => {
    const [owner, cy] = [await tabOf("owner", undefined, "/people"), await tabOf("cy")];
    const agent = await gateway.client();
    const write = async () => (await agent.call("api_post", { service: "pager", path: "/pings", body: {} })).outcome;
    await press(owner, "Pause writes");
    expect([await write(), writes]).toEqual(["error", []]);
    await press(owner, "Resume writes");
    expect(await write()).toBe("ok");

    await owner.getByLabel("Name, address or id").fill("CY@");
    await press(owner, "Search");
    await owner.locator("#people tbody a").click();
    await owner.getByRole("checkbox").check();
    expect(await textOf(owner)).toMatch(/clerk.*staff:cy in the configuration.*notes.*Read, Write/s);
    await press(owner, "Suspend");
    await cy.reload();
    expect(new URL(cy.url()).pathname).toBe("/sign-in");
    expect(await textOf(await tabOf("cy"))).toContain("suspended");
    await press(owner, "Restore");
    expect(await textOf(await tabOf("cy"))).toContain("Signed in as");
  });

  test("a wrong key is not linked, and a pasted Bearer is forgiven", async () => {
    const { open } = provider;
    provider.open = (request) => (request.headers.authorization === "Bearer good-key" ? open(request) : undefined);
    const bob = await tabOf("bob", undefined, "/link/own");
    const enter = async (key) => {
      await bob.getByLabel("Key", { exact: true }).fill(key);
      await press(bob, "Link");
      return textOf(bob);
    };
    const [refused, linked] = [await enter("bad-key"), await enter("Bearer good-key")];
    provider.open = open;
    expect([refused, linked]).toEqual([
      expect.stringContaining("did not accept"),
      expect.stringMatching(/linked\s+You can/),
    ]);
  });

  test("a provider's outage is named, and Try again leads back to signing in", async () => {
    provider.fault = () => ({ status: 503, body: "down" });
    const page = await (await newProfile()).newPage();
    await page.goto("/sign-in");
    await press(page, "Sign in");
    provider.fault = undefined;
    expect(await textOf(page)).toContain("staff is not working at the moment");
    await page.getByRole("link", { name: "Try again" }).click();
    expect(new URL(page.url()).pathname).toBe("/sign-in");
  });

  test("a stale tab does not act on whoever has signed in since", async () => {
    const bob = await tabOf("bob");
    await createToken(await tabOf("owner", bob.context()), "the owner's");
    await bob.getByRole("checkbox").check();
    await press(bob, "Delete my data");
    expect(await textOf(bob)).toMatch(/not done.*signed in as owner/s);
    expect(await tokensNamed("the owner's")).toHaveLength(1);
  });

  test("a form sent after the session has ended is not done, and is offered again", async () => {
    const bob = await tabOf("bob");
    await createToken(bob, "to revoke");
    await press(await tabOf("bob"), "Sign out everywhere");
    await press(bob, "Revoke");
    expect([await textOf(bob), await tokensNamed("to revoke")]).toEqual([
      expect.stringContaining("not done"),
      [expect.anything()],
    ]);
    expect(await textOf(await tabOf("bob", bob.context()))).toContain("was not done");
    await press(bob, "Send it again");
    expect([await bob.getByRole("status").innerText(), await tokensNamed("to revoke")]).toEqual([
      "That connection is revoked.",
      [],
    ]);
  });

  test("a reload makes no second token, and a long name keeps its button on the page", async () => {
    const [cy, label] = [await tabOf("cy"), "W".repeat(100)];
    await createToken(cy, label);
    expect(await textOf(cy)).toMatch(/monban_\w+/);
    await cy.reload();
    expect(await textOf(cy)).not.toMatch(/monban_\w+/);
    expect(await tokensNamed(label)).toHaveLength(1);
    for (const width of [375, 800]) {
      await cy.setViewportSize({ width, height: 700 });
      expect(await widthOf(cy)).toBeLessThanOrEqual(width);
    }
  });

  test("reloading after an upload says that the file is there", async () => {
    const page = await (await newProfile()).newPage();
    await page.goto((await (await gateway.client()).call("upload_link")).data.url);
    await page.setInputFiles("[type=file]", { name: "receipt.txt", mimeType: "text/plain", buffer: Buffer.from("1") });
    await press(page, "Upload");
    await page.reload();
    expect(await textOf(page)).toMatch(/File received.*receipt\.txt/s);
  });
});

test("both requests of a double click get the one result, also where the first ends the session", async () => {
  provider.user = "bob";
  const { browser } = await signedIn(gateway.url());
  const account = await browser.open(`${gateway.origin}/account`);
  const pages = await Promise.all([1, 2].map(() => browser.submit(account, { label: "twice" })));
  const shown = new Set(pages.flatMap(({ html }) => html.match(/monban_\w+/) ?? []));
  expect([shown.size, (await tokensNamed("twice")).length]).toEqual([1, 1]);
  await browser.submit(account, { action: "sign-out" });
  expect((await browser.submit(account, { action: "sign-out" })).html).toContain("You are signed out");
});

test("consent after the session has ended asks again, and records no wrong admin key", async () => {
  provider.user = "bob";
  const person = newBrowser();
  const account = await person.submit(await person.open(`${gateway.origin}/sign-in`));
  async function walk(url) {
    const consent = await person.open(url);
    await person.submit(account, { action: "sign-out" });
    const again = await person.submit(consent);
    expect([consent.html, again.html]).toEqual([
      expect.stringContaining("Continue as"),
      expect.stringContaining("Your session had ended"),
    ]);
    return person.submit(again);
  }
  await signIn(gateway.url(), {}, { walk });
  const refused = await auditRecords(gateway, { event: "sign_in", decision: "refused" });
  expect(refused.filter(({ user }) => user === "owner")).toEqual([]);
});
