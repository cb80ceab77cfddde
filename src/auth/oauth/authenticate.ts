import { sha256 } from "../../base/bytes.ts";
import type { ServerEntry } from "../../catalog/format.ts";
import { userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import { type Caller, SCOPES } from "../identity/caller.ts";
import { loadAdmittedCaller } from "../identity/people.ts";
import { beforeReading, Recent } from "../recent.ts";
import { AGENT_TOKEN } from "./connections.ts";
import { RESOURCE_METADATA_PATH, resourceOf } from "./resources.ts";
import { validateAccessToken } from "./server.ts";

const MAX_HEADER_LENGTH = 300;

const recentCallers = new Recent<Caller>();

/** A refusal whose `WWW-Authenticate` header tells the client where to sign in (RFC 9728) and for which scopes. */
function challenge(request: Request, status: number, error: string, description: string): Response {
  const { origin, pathname } = new URL(request.url);
  const parts = [`resource_metadata="${origin}${RESOURCE_METADATA_PATH}${pathname}"`, `scope="${SCOPES.join(" ")}"`];
  // RFC 6750, section 3.1: a request without a token gets no error code in the header.
  if (request.headers.get("authorization")) parts.unshift(`error="${error}"`);
  return Response.json(
    { error, error_description: description },
    { status, headers: { "www-authenticate": `Bearer ${parts.join(", ")}` } },
  );
}

const bearerToken = (header: string) =>
  header.length <= MAX_HEADER_LENGTH ? /^bearer +(\S+)$/i.exec(header)?.[1] : undefined;

/** A person whose sign-in has ended keeps their connection, so that a tool call can tell them where to sign in. */
async function callerOf(gateway: Gateway, token: string, server: ServerEntry): Promise<Caller | undefined> {
  const [, userId, connectionId] = AGENT_TOKEN.exec(token) ?? [];
  if (userId && connectionId) return loadAdmittedCaller(gateway, userId, connectionId, await sha256(token));
  const accessToken = await validateAccessToken(gateway, resourceOf(gateway, server), token);
  const caller =
    accessToken && (await loadAdmittedCaller(gateway, accessToken.userId, accessToken.props.connectionId, null));
  if (!accessToken || !caller) return undefined;
  return {
    ...caller,
    scopes: caller.scopes.filter((scope) => accessToken.scope.includes(scope)),
    expiresAt: accessToken.expiresAt * 1000,
  };
}

/** Who sent this request to `server`, or the challenge to answer it with. */
export async function authenticate(
  gateway: Gateway,
  request: Request,
  server: ServerEntry,
): Promise<Caller | Response> {
  const header = request.headers.get("authorization") ?? "";
  if (header === "") return challenge(request, 401, "invalid_token", "Sign in, or send an agent token.");
  const key = `${resourceOf(gateway, server)} ${header}`;
  const cached = recentCallers.get(key);
  if (cached) return cached;
  const token = bearerToken(header);
  const readAt = beforeReading();
  const caller = token === undefined ? undefined : await callerOf(gateway, token, server);
  const isForOtherServer = caller?.servers !== undefined && !caller.servers.includes(server.name);
  if (!caller || isForOtherServer)
    return challenge(request, 401, "invalid_token", "This token is unknown, expired, revoked or for another server.");
  recentCallers.set(key, caller.userId, caller, readAt, caller.expiresAt);
  return caller;
}

/** Whether to answer a missing scope with `stepUpChallenge`. The holder of an agent token cannot sign in for more. */
export const offersStepUp = ({ manifest }: Gateway, { headers }: Request): boolean =>
  manifest.config.clients.stepUp && !AGENT_TOKEN.test(bearerToken(headers.get("authorization") ?? "") ?? "");

/** Asks the client to send its user through consent again. It names both scopes, so the new grant loses neither. */
export async function stepUpChallenge(
  { env }: Gateway,
  request: Request,
  { userId, connectionId }: Caller,
  missingScope: string,
): Promise<Response> {
  await userState(env, userId).connections.change(connectionId, { challengedAt: Date.now() });
  const description = `Nothing was sent: this connection lacks the scope ${missingScope}.`;
  return challenge(request, 403, "insufficient_scope", description);
}
