import { verify } from "hono/jwt";
import type { ServerEntry } from "../catalog/format.ts";
import type { Gateway } from "../state/gateway.ts";
import type { Caller, Scope } from "./caller.ts";

/** Who sent this request to `server`, or the challenge to answer it with. */
export async function authenticate(
  gateway: Gateway,
  request: Request,
  _server: ServerEntry,
): Promise<Caller | Response> {
  const token = request.headers.get("authorization")?.slice("Bearer ".length) ?? "";
  const claims = await verify(token, gateway.env.MONBAN_SECRET, "HS256").catch(() => undefined);
  if (!claims) return new Response(null, { status: 401 });
  const {
    id,
    user,
    scopes,
    roles = [],
    tenant,
  } = claims as { id: string; user: string; scopes: Scope[]; roles?: string[]; tenant?: string };
  const person = {
    userId: `service-${user}`,
    name: user,
    provider: "service",
    subject: user,
    groups: [],
    claims: {},
    owner: false,
  };
  return {
    ...person,
    roles,
    sponsorId: "owner",
    connectionId: id,
    client: user,
    scopes,
    tenant,
    everyService: roles.length === 0,
    grantedScopes: {},
  };
}
