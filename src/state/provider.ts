import { LRUCache } from "lru-cache";
import * as oauth from "oauth4webapi";
import { Failure } from "../base/failure.ts";
import { VERSION } from "../base/version.ts";
import type { Secret } from "../config/common.ts";
import type { ClientCredential, OAuthCredential } from "../config/credentials.ts";
import { mayContact, swapOrigin } from "../config/origins.ts";
import { readSecret, type Secrets } from "./secrets.ts";

/** An OAuth credential with what it takes to contact its provider. Plain data, so that it can go to a Durable Object. */
export interface Provider<Kind = OAuthCredential | ClientCredential> {
  name: string;
  credential: Kind;
  origins: Record<string, string>;
  /** Takes the place of the credential's client, for a link that registered its own. */
  client?: RegisteredClient;
}

export interface RegisteredClient {
  id: string;
  secret?: string;
  /** The secret goes in a Basic header, and not in the body. */
  basic: boolean;
}

export const USER_AGENT = `monban/${VERSION} (MCP gateway)`;

// The timeout is long because a refresh that we abandon may still have used up its single-use token.
const TIMEOUT_MS = 20_000;

const discovered = new LRUCache<string, oauth.AuthorizationServer>({ max: 50, ttl: 3_600_000 });

export function secretValue(env: Secrets, given: Secret | string): string {
  const value = typeof given === "string" ? given : readSecret(env, given.env)?.trim();
  if (value) return value;
  const { env: name } = given as Secret;
  throw new Failure(
    "not_configured",
    `The secret ${name} is not set. The gateway's owner sets it with "npx wrangler secret put ${name}".`,
  );
}

interface ProviderRequest {
  method: string;
  headers: Record<string, string>;
  body?: unknown;
}

export async function fetchFromProvider(
  { name, origins }: Provider,
  url: string,
  { body, headers, method }: ProviderRequest,
): Promise<Response> {
  const target = swapOrigin(origins, url);
  if (!mayContact(origins, target))
    throw new Failure("not_configured", "The provider names an endpoint that is not https. Tell the gateway's owner.");
  return fetch(target, {
    method,
    body: body as BodyInit,
    headers: { ...headers, "user-agent": USER_AGENT },
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    const message = `The sign-in provider ${name} did not answer. Nothing else was sent; try again.`;
    throw new Failure("upstream_failure", message, { retryable: true });
  });
}

/** Options for the OAuth library. Its own https rule is off because `fetchFromProvider` has one that allows loopback. */
export const requestOptions = (provider: Provider) => ({
  [oauth.customFetch]: (url: string, request: ProviderRequest) => fetchFromProvider(provider, url, request),
  [oauth.allowInsecureRequests]: true,
});

async function discover(provider: Provider, issuer: string): Promise<oauth.AuthorizationServer> {
  const known = discovered.get(issuer);
  if (known) return known;
  const url = new URL(issuer);
  const response = await oauth.discoveryRequest(url, requestOptions(provider));
  const { status } = response;
  const server = await oauth.processDiscoveryResponse(url, response).catch((error) => {
    if (status >= 500 || status === 429)
      throw new Failure("upstream_failure", `The issuer of ${provider.name} answered ${status}.`, { retryable: true });
    const problem =
      error.code === oauth.JSON_ATTRIBUTE_COMPARISON
        ? `calls itself ${error.cause.body.issuer}. Set \`issuer\` to the exact issuer of your own organization`
        : `has no OpenID configuration (HTTP ${status}). Check \`issuer\``;
    throw new Failure("not_configured", `The issuer of ${provider.name} ${problem}.`);
  });
  discovered.set(issuer, server);
  return server;
}

async function serverOf(provider: Provider): Promise<oauth.AuthorizationServer> {
  const { issuer, tokenUrl, authorizeUrl, revokeUrl } = provider.credential as OAuthCredential;
  const found = issuer ? await discover(provider, issuer) : { issuer: new URL(tokenUrl ?? "").origin };
  return {
    ...found,
    ...(tokenUrl && { token_endpoint: tokenUrl }),
    ...(authorizeUrl && { authorization_endpoint: authorizeUrl }),
    ...(revokeUrl && { revocation_endpoint: revokeUrl }),
  };
}

export async function clientOf(env: Secrets, provider: Provider) {
  const { clientId, clientSecret, clientAuth, issuer } = provider.credential;
  const client = { client_id: provider.client?.id ?? secretValue(env, clientId ?? "") };
  const secret = provider.client?.secret ?? (clientSecret && secretValue(env, clientSecret));
  const server = await serverOf(provider);
  const offersBasic = issuer && (server.token_endpoint_auth_methods_supported?.includes("client_secret_basic") ?? true);
  const basic = provider.client?.basic ?? (clientAuth ? clientAuth === "basic" : offersBasic);
  // Sends the client's secret in a Basic header. The library's own method also escapes `-` and `_`, which many
  // providers do not undo.
  const sendBasic: oauth.ClientAuth = (_server, _client, _body, headers) =>
    headers.set("authorization", `Basic ${btoa([client.client_id, secret ?? ""].map(encodeURIComponent).join(":"))}`);
  const authentication = secret ? (basic ? sendBasic : oauth.ClientSecretPost(secret)) : oauth.None();
  return { server, client, authentication };
}
