import { Browser } from "../../examples/inventory/browser.ts";
import { REDIRECT_URL, signIn } from "../../examples/inventory/sign-in.ts";
import { toolCaller } from "./client.ts";
import { ADMIN_KEY } from "./project.ts";

export const newBrowser = () => new Browser(REDIRECT_URL);

/** A person's client after OAuth, with their `browser`. `fields` fill in the pages on the way. */
export async function signedIn(url, fields) {
  const { client, state, browser } = await signIn(url, fields);
  return { ...toolCaller(client), state, browser, token: state.tokens.access_token };
}

export async function ownerBrowser({ origin }) {
  const browser = newBrowser();
  await browser.submit(await browser.open(`${origin}/sign-in`), { admin_key: ADMIN_KEY });
  return browser;
}

/** Gives a verdict at the page of the draft that `result` names. */
export async function decide(browser, result, verdict = "approve", fields = {}) {
  return browser.submit(await browser.open(result.error.approval.url), { verdict, ...fields });
}

export const textOf = ({ html }) => html.replace(/<style[\s\S]*?<\/style>|<[^>]*>/g, " ").replace(/\s+/g, " ");

export async function adminJson({ origin }, path, method = "GET", body = undefined) {
  const headers = { authorization: `Bearer ${ADMIN_KEY}`, ...(body && { "content-type": "application/json" }) };
  return (await fetch(`${origin}/admin${path}`, { method, headers, body: body && JSON.stringify(body) })).json();
}

export async function auditRecords(gateway, filter = {}) {
  const records = [];
  for (const { userId } of (await adminJson(gateway, "/users")).users)
    for (let query = filter; query; ) {
      const page = await adminJson(gateway, `/users/${userId}/audit?${new URLSearchParams(query)}`);
      records.push(...page.records);
      query = page.until && { ...filter, until: page.until };
    }
  return records;
}
