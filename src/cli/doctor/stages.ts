import { UserError } from "../../base/user-error.ts";
import type { ServerEntry } from "../../catalog/format.ts";

/** Thrown by a stage that cannot be tried here. It does not count as a failure. */
export class StageSkipped extends Error {}

const REDIRECT_URI = "http://127.0.0.1/callback";

function send(url: string, init: RequestInit = {}): Promise<Response> {
  return fetch(url, { ...init, redirect: "manual", signal: AbortSignal.timeout(15_000) }).catch((error) => {
    throw new UserError(
      `${url} cannot be reached (${error.cause?.code ?? error.name}). Check --url, and that the gateway is deployed or running.`,
    );
  });
}

async function fetchJson(url: string, init?: RequestInit): Promise<Record<string, unknown>> {
  const response = await send(url, init);
  const body = await response.json().catch(() => undefined);
  if (response.ok && body) return body as Record<string, unknown>;
  throw new UserError(
    `${url} answered HTTP ${response.status} and no usable JSON. Let this path through any proxy, firewall or Access rule.`,
  );
}

export async function checkReachable(url: string): Promise<string> {
  const response = await send(url, { method: "POST" });
  const text = await response.text();
  if (response.status === 401 && response.headers.get("www-authenticate")?.includes("resource_metadata")) return url;
  if (text.startsWith("monban ")) throw new UserError(text.trim());
  const advice =
    response.status === 404
      ? "Check --url and --server, or deploy again"
      : "A proxy, firewall or Access rule may stand in front of it";
  throw new UserError(`${url} answered HTTP ${response.status} where monban asks for sign-in. ${advice}.`);
}

export async function checkMetadata(origin: string, { path }: ServerEntry): Promise<string> {
  const { resource } = await fetchJson(`${origin}/.well-known/oauth-protected-resource${path}`);
  const { issuer } = await fetchJson(`${origin}/.well-known/oauth-authorization-server`);
  if (resource === `${origin}${path}` && issuer === origin) return `issuer ${origin}`;
  throw new UserError(
    `The gateway calls itself ${issuer}, so clients that use ${origin} will refuse it. Set --public-url or MONBAN_PUBLIC_URL to the address that they use.`,
  );
}

/** Registers a client and opens the consent page, which is as far as sign-in goes without a person. */
export async function checkConsent(origin: string, { path }: ServerEntry): Promise<void> {
  const client = { client_name: "monban doctor", redirect_uris: [REDIRECT_URI], token_endpoint_auth_method: "none" };
  const { client_id } = await fetchJson(`${origin}/register`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(client),
  });
  const query = new URLSearchParams({
    client_id: String(client_id),
    redirect_uri: REDIRECT_URI,
    response_type: "code",
    resource: `${origin}${path}`,
    code_challenge: "A".repeat(43),
    code_challenge_method: "S256",
  });
  const { status, body } = await send(`${origin}/authorize?${query}`);
  await body?.cancel();
  if (status !== 200)
    throw new UserError(
      `The consent page answered HTTP ${status}. Let /authorize through any proxy, firewall or Access rule, and check the Worker's log.`,
    );
}
