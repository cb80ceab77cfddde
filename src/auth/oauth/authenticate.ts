import { sha256 } from "../../base/bytes.ts";
import type { ServerEntry } from "../../catalog/format.ts";
import type { Gateway } from "../../state/gateway.ts";
import { type Caller, SCOPES } from "../identity/caller.ts";
import { loadCaller } from "../identity/people.ts";
import { beforeReading, Recent } from "../recent.ts";
import { AGENT_TOKEN } from "./connections.ts";
import { authorizationServer, type GrantProps, RESOURCE_METADATA } from "./server.ts";

const MAX_TOKEN_LENGTH = 300;

const callers = new Recent<Caller>();

function challenge({ origin }: Gateway, { path }: ServerEntry, hadToken: boolean): Response {
  const parts = [`resource_metadata="${origin}${RESOURCE_METADATA}${path}"`, `scope="${SCOPES.join(" ")}"`];
  const header = `Bearer ${[...(hadToken ? ['error="invalid_token"'] : []), ...parts].join(", ")}`;
  const description = hadToken
    ? "This token is unknown, expired, revoked or for another server."
    : "Sign in, or send an agent token.";
  return Response.json(
    { error: "invalid_token", error_description: description },
    { status: 401, headers: { "www-authenticate": header } },
  );
}

async function callerOf(gateway: Gateway, token: string, server: ServerEntry): Promise<Caller | undefined> {
  const [, userId, connectionId] = AGENT_TOKEN.exec(token) ?? [];
  if (userId && connectionId) return loadCaller(gateway, userId, connectionId, await sha256(token));
  const valid = await authorizationServer(gateway).validateToken<GrantProps>(
    `${gateway.origin}${server.path}`,
    token,
    gateway.env,
  );
  const caller = valid && (await loadCaller(gateway, valid.userId, valid.props.connectionId, null));
  if (!valid || !caller) return undefined;
  return {
    ...caller,
    scopes: caller.scopes.filter((scope) => valid.scope.includes(scope)),
    expiresAt: valid.expiresAt * 1000,
  };
}

/** Who sent this request to `server`, or the challenge to answer it with. */
export async function authenticate(
  gateway: Gateway,
  request: Request,
  server: ServerEntry,
): Promise<Caller | Response> {
  const header = request.headers.get("authorization") ?? "";
  const key = `${gateway.origin}${server.path} ${header}`;
  const known = callers.get(key);
  if (known) return known;
  const token = header.length <= MAX_TOKEN_LENGTH ? /^bearer +(\S+)$/i.exec(header)?.[1] : undefined;
  const readAt = beforeReading();
  const caller = token === undefined ? undefined : await callerOf(gateway, token, server);
  if (!caller || !(caller.servers?.includes(server.name) ?? true)) return challenge(gateway, server, header !== "");
  callers.set(key, caller.userId, caller, readAt, caller.expiresAt);
  return caller;
}
