import { beforeEach, expect, test } from "vitest";
import { signIn as connectClient } from "../../examples/inventory/sign-in.ts";
import { operation } from "../support/document.ts";
import { ISSUERS, startIdentityProviders } from "../support/identity-providers.ts";
import { auditRecords, newBrowser, textOf } from "../support/people.ts";
import { openApi } from "../support/project.ts";
import { serve, untilEnd } from "../support/suite.ts";

const PRESETS = ["okta", "entra", "google", "github"];
const providers = untilEnd(await startIdentityProviders());
const client = (name) => ({
  type: "oauth2",
  clientId: name,
  clientSecret: { env: `${name.toUpperCase()}_CLIENT_SECRET` },
});
const gateway = await serve({
  config: {
    extends: PRESETS,
    origins: providers.origins,
    credentials: {
      okta: { issuer: ISSUERS.okta },
      entra: { issuer: ISSUERS.entra },
      "plain-google": { ...client("google"), issuer: ISSUERS.google, authorizeParams: { access_type: "offline" } },
      common: { ...client("entra"), issuer: "https://login.microsoftonline.com/common/v2.0" },
      "wrong-secret": {
        ...client("okta"),
        clientId: "github",
        authorizeUrl: "https://github.com/login/oauth/authorize",
        tokenUrl: "https://github.com/login/oauth/access_token",
        identity: [{ url: "https://api.github.com/user", subject: "id" }],
      },
    },
    limits: { signInsPerMinute: 1000 },
    signIn: { allow: ["*@example.com", "*@gmail.com"], recheck: "1ms" },
    roles: { clerk: { members: ["group:clerks", "group@github:acme/clerks", "group@google:example.com"] } },
    services: { shop: { spec: "api.json" } },
  },
  files: { "api.json": openApi(providers.origin, { "/items": { get: operation() } }) },
  secrets: Object.fromEntries(
    PRESETS.flatMap((name) => [
      [`${name.toUpperCase()}_CLIENT_ID`, name],
      [`${name.toUpperCase()}_CLIENT_SECRET`, `${name}-secret`],
    ]),
  ),
});

let people = 0;
beforeEach(() => void Object.assign(providers, { error: undefined, down: false }));

async function signIn(via, details = {}) {
  const groups = via === "github" ? ["acme", "acme/clerks"] : ["clerks"];
  const id = String(++people);
  const user = { id, email: `user${id}@example.com`, verified: true, workspace: "example.com", groups, ...details };
  providers.user = user;
  const browser = newBrowser();
  const again = async () => browser.submit(await browser.open(`${gateway.origin}/sign-in`), { via });
  return { user, again, page: await again(), account: () => browser.open(`${gateway.origin}/account`) };
}

test.each([...PRESETS.map((via) => [via, {}]), ["github", { expiringTokens: true }]])(
  "%s %j gives the address and groups, survives an outage, and stops a leaver",
  async (via, details) => {
    const [leaver, stayer] = [await signIn(via, details), await signIn(via, details)];
    expect(textOf(leaver.page)).toMatch(new RegExp(`Signed in as ${leaver.user.email} .* Roles clerk`));
    leaver.user.gone = true;
    expect((await leaver.account()).url.pathname).toBe("/sign-in");
    providers.down = true;
    expect(textOf(await stayer.account())).toContain("Roles clerk");
  },
);

test.each(["okta", "entra", "github"])("%s takes a role away with its group", async (via) => {
  const { user, account } = await signIn(via);
  user.groups = [];
  expect(textOf(await account())).toContain("Roles None.");
});

test.each([
  ...PRESETS.map((via) => [via, { verified: false }]),
  ["entra", { verified: undefined }],
  ["okta", { infoEmail: "another@example.org" }],
  ["google", { workspace: undefined }],
])("%s does not vouch for an address with %o", async (via, details) => {
  const { page } = await signIn(via, details);
  expect([page.status, textOf(page)]).toEqual([403, expect.stringContaining(`people add ${via}:`)]);
});

test("Google vouches for a Gmail address", async () => {
  expect(textOf((await signIn("google", { email: "a@gmail.com", workspace: undefined })).page)).toContain(
    "a@gmail.com",
  );
});

test("GitHub's rate limit takes no group away", async () => {
  const { user, account } = await signIn("github");
  user.throttled = true;
  expect(textOf(await account())).toContain("Roles clerk");
});

test("a second sign-in without a refresh token keeps the first one's", async () => {
  const { user, again, account } = await signIn("plain-google");
  await again();
  const before = providers.refreshes;
  expect([textOf(await account()), providers.refreshes]).toEqual([expect.stringContaining(user.email), before + 1]);
});

test.each([
  ["okta", { error: { error: "invalid_scope", error_description: "<b>groups</b>" } }, /scopes.*owner.*&lt;b&gt;groups/],
  ["okta", { error: { error: "temporarily_unavailable" } }, /Okta is not working at the moment/],
  ["okta", { error: { error: "access_denied" } }, /did not grant access.*whoever manages Okta/],
  ["google", { down: true }, /Google is not working at the moment/],
  ["wrong-secret", {}, /settings.*owner.*incorrect_client_credentials/],
  ["common", {}, /settings.*exact issuer of your own organization/],
])("when %s answers %j, the page names the cause and offers a way on", async (via, fault, cause) => {
  Object.assign(providers, fault);
  const { page } = await signIn(via);
  expect(textOf(page)).toMatch(cause);
  expect(page.html).toMatch(/href="\/sign-in\?to=[^"]+">Try again/);
});

test("those failures are logged and recorded", async () => {
  expect(gateway.output()).toContain('{"event":"sign_in_failed","credential":"okta","code":"invalid_scope"}');
  expect(await auditRecords(gateway, { event: "sign_in_failed" })).toHaveLength(6);
});

test("a client is not told that the person refused, and Try again goes on with its request", async () => {
  providers.error = { error: "server_error" };
  const browser = newBrowser();
  const walk = async (url) => {
    const failed = await browser.walk(url, { via: "okta" });
    providers.error = undefined;
    const [, retry] = failed.html.match(/href="([^"]+)">Try again/);
    return browser.walk(new URL(retry.replaceAll("&amp;", "&"), url), { via: "okta" });
  };
  const { state } = await connectClient(gateway.url(), {}, { walk });
  expect(state.tokens.scope).toBe("mcp:read mcp:write");
});
