// OAuth clients for an MCP server that registers them on request (RFC 7591). Each link has a client of its own, kept
// with its tokens. Linking again therefore replaces a client that the server has forgotten, and no object is shared by
// all users.
import * as oauth from "oauth4webapi";
import { Failure } from "../../base/failure.ts";
import { isRecord } from "../../base/json.ts";
import { CALLBACK_PATH, type OAuthCredential, registrationRequest } from "../../config/credentials.ts";
import type { Gateway } from "../../state/gateway.ts";
import { type Provider, type RegisteredClient, requestOptions } from "../../state/provider.ts";

/** Registers a client, or returns undefined where the credential has a client of its own. */
export async function registerClient(
  { origin }: Gateway,
  provider: Provider<OAuthCredential>,
): Promise<RegisteredClient | undefined> {
  const { clientId, discovered } = provider.credential;
  if (clientId !== undefined || !discovered?.registerUrl) return undefined;
  const metadata = registrationRequest(
    provider.credential,
    `monban at ${new URL(origin).host}`,
    `${origin}${CALLBACK_PATH}`,
  );
  const response = await requestOptions(provider)[oauth.customFetch](discovered.registerUrl, {
    method: "POST",
    headers: { accept: "application/json", "content-type": "application/json" },
    body: JSON.stringify(metadata),
  });
  const body = await response.json().catch(() => undefined);
  if (!response.ok || !isRecord(body) || typeof body.client_id !== "string")
    throw new Failure(
      response.status >= 500 || response.status === 429 ? "upstream_failure" : "upstream_auth",
      `${provider.name} answered ${response.status} when the gateway registered as its OAuth client. If that goes on, the gateway's owner should register a client there and set \`clientId\`.`,
      { status: response.status },
    );
  const granted = body.token_endpoint_auth_method ?? metadata.token_endpoint_auth_method;
  const secret = granted !== "none" && typeof body.client_secret === "string" ? body.client_secret : undefined;
  return { id: body.client_id, secret, basic: granted === "client_secret_basic" };
}

/** Refuses a code from another authorization server than the pinned one, which would then be given that code (RFC 9207). */
export function checkIssuer({ name, credential: { discovered } }: Provider<OAuthCredential>, query: URLSearchParams) {
  if (!discovered || (query.has("iss") ? query.get("iss") === discovered.issuer : !discovered.sendsIssuer)) return;
  throw new Failure(
    "upstream_auth",
    `The answer does not come from the authorization server that is pinned for ${name}. The gateway's owner can run "npx --no monban update".`,
  );
}
