import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { REDIRECT_URL } from "../../examples/inventory/sign-in.ts";
import { connect } from "../support/client.ts";
import { operation } from "../support/document.ts";
import { newBrowser, textOf } from "../support/people.ts";
import { ADMIN_KEY, openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const client_id = "https://client.example.com/metadata.json";
const host = await upstreamServer(() => ({
  body: { client_id, client_name: "Published", redirect_uris: [REDIRECT_URL], token_endpoint_auth_method: "none" },
}));
const gateway = await serve({
  config: { services: { api: { spec: "api.json" } } },
  files: { "api.json": openApi(host.origin, { "/items": { get: operation() } }) },
  // Such a document must be at a public https URL, so every request of this Worker goes to loopback instead.
  prelude: `{ const real = fetch; globalThis.fetch = (_, init) => real("${host.origin}", init); }`,
});

test("a client signs in by its metadata document, without registering", async () => {
  const code_verifier = "v".repeat(43);
  const common = { client_id, redirect_uri: REDIRECT_URL, resource: gateway.url() };
  const code_challenge = createHash("sha256").update(code_verifier).digest("base64url");
  const query = new URLSearchParams({
    ...common,
    response_type: "code",
    code_challenge,
    code_challenge_method: "S256",
  });
  const browser = newBrowser();
  const consent = await browser.open(`${gateway.origin}/authorize?${query}`);
  expect(textOf(consent)).toContain("Published by client.example.com");

  const code = (await browser.submit(consent, { admin_key: ADMIN_KEY })).url.searchParams.get("code");
  const body = new URLSearchParams({ ...common, grant_type: "authorization_code", code, code_verifier });
  const { access_token } = await (await fetch(`${gateway.origin}/token`, { method: "POST", body })).json();
  expect((await (await connect(gateway.url(), access_token)).call("api_get", { path: "/items" })).outcome).toBe("ok");
});

test("where the document's host refuses the gateway, the page says so and names the switch", async () => {
  host.answer = () => ({ status: 403, headers: { "content-type": "text/html" }, body: "Just a moment..." });
  const query = new URLSearchParams({ client_id: `${client_id}?blocked`, redirect_uri: REDIRECT_URL });
  const page = await newBrowser().open(`${gateway.origin}/authorize?${query}`);
  expect(page.status).toBe(400);
  expect(textOf(page)).toMatch(/could not read.*client\.example\.com.*403.*metadataDocuments: false/);
});
