import {
  OAuthAuthorizationServer,
  OAuthError,
  type OAuthHelpers,
  type TokenExchangeCallbackOptions,
} from "@cloudflare/workers-oauth-provider";
import { LRUCache } from "lru-cache";
import { log } from "../../base/log.ts";
import { userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import { SCOPES } from "../identity/caller.ts";
import { loadAdmittedCaller } from "../identity/people.ts";
import { MAX_IDLE_SECONDS, OAuthRecords } from "./records.ts";
import { defaultServer, resourceOf } from "./resources.ts";

/** All that a token carries. Everything else is read from the user's object, where it can be revoked. */
export interface GrantProps {
  connectionId: string;
}

/** What the library is given in place of the Worker's bindings. */
interface LibraryEnv {
  OAUTH_KV: OAuthRecords;
  gateway: Gateway;
}

export const TOKEN_PATH = "/token";
export const REGISTRATION_PATH = "/register";

// Hourly refreshes by 300 connections would take almost half of the free plan's requests to Durable Objects.
// Revocation does not wait for a token to expire, because every token is checked against its connection.
const ACCESS_TOKEN_SECONDS = 8 * 3600;

// The origin is known only from a request, and building a server for it takes time.
const serversByOrigin = new LRUCache<string, OAuthAuthorizationServer<LibraryEnv>>({ max: 8 });

const STEP_UP_MS = 30_000;

/**
 * Some clients answer a step-up challenge with a refresh, which cannot add a scope, and ask their user only if that
 * fails. So the one refresh that follows a challenge is refused, with an error that leaves the connection as it is.
 */
async function refuseRefreshAfterChallenge({ env }: Gateway, userId: string, connectionId: string): Promise<void> {
  const { connections } = userState(env, userId);
  const challengedAt = (await connections.get(connectionId))?.challengedAt ?? 0;
  if (Date.now() - challengedAt > STEP_UP_MS) return;
  await connections.change(connectionId, { challengedAt: undefined });
  throw new OAuthError("consent_required", { description: "A refresh cannot add a scope. Ask the user to authorize." });
}

/** Runs before the library issues tokens: it refuses a connection that has ended, and extends one that has not. */
async function renewConnection({ env, userId, grantId, props }: TokenExchangeCallbackOptions<LibraryEnv>) {
  const { gateway } = env;
  const { connectionId } = props as GrantProps;
  // A refusal here revokes the connection and cancels its drafts, so a sign-in that has ended is refused at each call.
  if (!(await loadAdmittedCaller(gateway, userId, connectionId)))
    throw new OAuthError("invalid_grant", { description: "This connection was revoked. Sign in again." });
  if (gateway.manifest.config.clients.stepUp) await refuseRefreshAfterChallenge(gateway, userId, connectionId);
  await userState(gateway.env, userId).connections.change(connectionId, {
    grantId,
    expiresAt: Date.now() + MAX_IDLE_SECONDS * 1000,
  });
}

function authorizationServer(gateway: Gateway): OAuthAuthorizationServer<LibraryEnv> {
  const { origin, manifest } = gateway;
  const cached = serversByOrigin.get(origin);
  if (cached) return cached;
  const fallback = defaultServer(gateway);
  const server = new OAuthAuthorizationServer<LibraryEnv>({
    issuer: origin,
    resources: Object.values(manifest.servers).map((each) => resourceOf(gateway, each)),
    defaultResource: fallback && resourceOf(gateway, fallback),
    authorizeEndpoint: "/authorize",
    tokenEndpoint: TOKEN_PATH,
    clientRegistrationEndpoint: REGISTRATION_PATH,
    clientIdMetadataDocumentEnabled: manifest.config.clients.metadataDocuments,
    allowPrivateUseRedirectUris: true,
    scopesSupported: [...SCOPES],
    accessTokenTTL: ACCESS_TOKEN_SECONDS,
    refreshTokenTTL: MAX_IDLE_SECONDS,
    refreshTokenIdleTTL: MAX_IDLE_SECONDS,
    clientRegistrationTTL: MAX_IDLE_SECONDS,
    tokenExchangeCallback: renewConnection,
    onError: ({ code, status }) => log({ event: "oauth_error", code, status }),
  });
  serversByOrigin.set(origin, server);
  return server;
}

/** Builds a server and drops it, so that its code is compiled before the first request needs a real one. */
export function warmUpAuthorizationServer(): void {
  const issuer = "https://gateway.invalid";
  const endpoints = {
    authorizeEndpoint: "/authorize",
    tokenEndpoint: TOKEN_PATH,
    clientRegistrationEndpoint: REGISTRATION_PATH,
  };
  new OAuthAuthorizationServer({ issuer, resources: [`${issuer}/mcp`], scopesSupported: [...SCOPES], ...endpoints });
}

const libraryEnv = (gateway: Gateway): LibraryEnv => ({ OAUTH_KV: new OAuthRecords(gateway), gateway });

export const oauthApi = (gateway: Gateway): OAuthHelpers =>
  authorizationServer(gateway).getOAuthApi(libraryEnv(gateway));

export const validateAccessToken = (gateway: Gateway, resource: string, token: string) =>
  authorizationServer(gateway).validateToken<GrantProps>(resource, token, libraryEnv(gateway));

/** Has the library answer a request for its metadata, a registration, a token or a revocation. */
export const askLibrary = (gateway: Gateway, request: Request, execution: ExecutionContext): Promise<Response> =>
  authorizationServer(gateway).fetch(request, libraryEnv(gateway), execution);
