import { LRUCache } from "lru-cache";
import * as oauth from "oauth4webapi";
import { Failure } from "../base/failure.ts";
import { VERSION } from "../base/version.ts";
import type { Secret } from "../config/common.ts";
import type { ClientCredential, OAuthCredential } from "../config/credentials.ts";
import { mayContact, swapOrigin } from "../config/origins.ts";
import { readSecret, type Secrets } from "./secrets.ts";

/** An OAuth credential with what it takes to reach its provider. Plain data, so that it can go to a Durable Object. */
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

// Long, because a refresh that is given up on may still have used its single-use token.
const PATIENCE_MS = 20_000;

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

export function requestOptions({ origins }: Provider) {
  function send(
    url: string,
    { body, headers, method }: { body?: unknown; headers: Record<string, string>; method: string },
  ) {
    const target = swapOrigin(origins, url);
    if (!mayContact(origins, target))
      throw new Failure(
        "not_configured",
        "The provider names an endpoint that is not https. Tell the gateway's owner.",
      );
    const signal = AbortSignal.timeout(PATIENCE_MS);
    return fetch(target, {
      method,
      body: body as BodyInit,
      headers: { ...headers, "user-agent": USER_AGENT },
      redirect: "manual",
      signal,
    });
  }
  // `send` has its own rule, which lets loopback through.
  return { [oauth.customFetch]: send, [oauth.allowInsecureRequests]: true };
}

async function discover(provider: Provider, issuer: string): Promise<oauth.AuthorizationServer> {
  const url = new URL(issuer);
  const server =
    discovered.get(issuer) ??
    (await oauth.processDiscoveryResponse(url, await oauth.discoveryRequest(url, requestOptions(provider))));
  if (!discovered.has(issuer)) discovered.set(issuer, server);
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
  // The library also escapes `-` and `_`, which many providers do not undo.
  const sendBasic: oauth.ClientAuth = (_server, _client, _body, headers) =>
    headers.set("authorization", `Basic ${btoa([client.client_id, secret ?? ""].map(encodeURIComponent).join(":"))}`);
  const authentication = secret ? (basic ? sendBasic : oauth.ClientSecretPost(secret)) : oauth.None();
  return { server, client, authentication };
}
