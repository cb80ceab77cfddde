import {
  OAuthAuthorizationServer,
  OAuthError,
  type TokenExchangeCallbackOptions,
} from "@cloudflare/workers-oauth-provider";
import { LRUCache } from "lru-cache";
import { log, logError } from "../../base/log.ts";
import type { ServerEntry } from "../../catalog/format.ts";
import type { Manifest } from "../../catalog/manifest.ts";
import { type Env, userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import { SCOPES } from "../identity/caller.ts";
import { loadCaller, loadPerson } from "../identity/people.ts";
import { throttled } from "../limits.ts";
import { forgetUser } from "../recent.ts";
import { revokeConnection } from "./connections.ts";

/** All that a token carries. Everything else is read from the user's object, where it can be revoked. */
export interface GrantProps {
  connectionId: string;
}

const PATHS = { metadata: "/.well-known/oauth-authorization-server", token: "/token", register: "/register" };
export const RESOURCE_METADATA = "/.well-known/oauth-protected-resource";
const IDLE_SECONDS = 90 * 86_400;
const MAX_BYTES = 64_000;
const CORS = { "access-control-allow-origin": "*", "access-control-allow-headers": "*" };

// The origin is known only from a request, and building a server for it takes time.
const servers = new LRUCache<string, OAuthAuthorizationServer<Env>>({ max: 8 });

async function renewConnection(
  manifest: Manifest,
  { env, userId, grantId, props }: TokenExchangeCallbackOptions<Env>,
): Promise<void> {
  const { connectionId } = props as GrantProps;
  if (!(await loadCaller({ env, manifest }, userId, connectionId)))
    throw new OAuthError("invalid_grant", { description: "This connection was revoked. Sign in again." });
  await userState(env, userId).connections.change(connectionId, {
    grantId,
    expiresAt: Date.now() + IDLE_SECONDS * 1000,
  });
}

export function authorizationServer({ origin, manifest }: Gateway): OAuthAuthorizationServer<Env> {
  const known = servers.get(origin);
  if (known) return known;
  const resources = Object.values(manifest.servers).map(({ path }) => `${origin}${path}`);
  const server = new OAuthAuthorizationServer<Env>({
    issuer: origin,
    resources,
    defaultResource: manifest.servers.default ? `${origin}/mcp` : resources[0],
    authorizeEndpoint: "/authorize",
    tokenEndpoint: PATHS.token,
    clientRegistrationEndpoint: PATHS.register,
    clientIdMetadataDocumentEnabled: true,
    allowPrivateUseRedirectUris: true,
    scopesSupported: [...SCOPES],
    refreshTokenTTL: IDLE_SECONDS,
    refreshTokenIdleTTL: IDLE_SECONDS,
    tokenExchangeCallback: (options) => renewConnection(manifest, options),
    onError: ({ code, status }) => log({ event: "oauth_error", code, status }),
  });
  servers.set(origin, server);
  return server;
}

/** The library revokes in KV, which lags. Where it has ended a whole grant, the user's object is told as well. */
async function followRevocation(gateway: Gateway, token: string): Promise<void> {
  const [userId = "", grantId] = token.split(":");
  const person = await loadPerson(gateway, userId);
  if (!person) return;
  forgetUser(userId);
  const { items, cursor } = await authorizationServer(gateway).getOAuthApi(gateway.env).listUserGrants(userId);
  if (cursor || items.some(({ id }) => id === grantId)) return;
  const connection = (await userState(gateway.env, userId).connections.list()).find((each) => each.grantId === grantId);
  if (grantId && connection) await revokeConnection(gateway, person, connection.id);
}

const refusal = (status: number, error: string, description: string, headers = {}) =>
  Response.json({ error, error_description: description }, { status, headers: { ...CORS, ...headers } });

async function serveProvider(
  gateway: Gateway,
  request: Request,
  execution: ExecutionContext,
  path: string,
): Promise<Response> {
  const posted = request.method === "POST";
  if (posted && Number(request.headers.get("content-length")) > MAX_BYTES)
    return refusal(413, "invalid_request", "The request is over 64 KB.");
  const wait = posted && path === PATHS.register && (await throttled(gateway, request, "registrationsPerHour"));
  if (wait)
    return refusal(429, "temporarily_unavailable", "Too many registrations from this address.", {
      "retry-after": String(wait),
    });
  const copy = posted && path === PATHS.token ? request.clone() : undefined;
  const response = await authorizationServer(gateway).fetch(request, gateway.env, execution);
  const form =
    response.ok && copy ? new URLSearchParams(new TextDecoder().decode(await copy.arrayBuffer())) : undefined;
  if (form?.has("token") && !form.has("grant_type")) await followRevocation(gateway, form.get("token") ?? "");
  return response;
}

function resourceMetadata({ origin }: Gateway, { path }: ServerEntry): Response {
  const metadata = {
    resource: `${origin}${path}`,
    authorization_servers: [origin],
    scopes_supported: SCOPES,
    bearer_methods_supported: ["header"],
  };
  return Response.json(metadata, { headers: CORS });
}

/** Answers metadata, registration, token and revocation requests; undefined for any other path. */
export function serveOAuth(
  gateway: Gateway,
  request: Request,
  execution: ExecutionContext,
): Promise<Response> | Response | undefined {
  const { pathname } = new URL(request.url);
  if (pathname.startsWith(RESOURCE_METADATA)) {
    const server = Object.values(gateway.manifest.servers).find(
      ({ path }) => path === (pathname.slice(RESOURCE_METADATA.length) || "/mcp"),
    );
    return server && resourceMetadata(gateway, server);
  }
  if (!Object.values(PATHS).includes(pathname)) return undefined;
  return serveProvider(gateway, request, execution, pathname).catch((error) => {
    logError(error, { route: pathname });
    return refusal(503, "temporarily_unavailable", "The gateway could not read its own storage. Try again.");
  });
}
