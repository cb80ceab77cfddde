import { UserError } from "../../base/user-error.ts";
import type { ServerEntry } from "../../catalog/format.ts";
import { toolName, toolOf } from "../../catalog/format.ts";
import type { Connection } from "../../client/connection.ts";
import type { Compiled } from "../../compile/compile.ts";
import { offeredBy } from "../../compile/servers.ts";
import { callTool } from "../request.ts";

/** A stage that cannot be tried here, which is no failure. */
export class Untried extends Error {}

const REDIRECT = "http://127.0.0.1/callback";

function ask(url: string, init: RequestInit = {}): Promise<Response> {
  return fetch(url, { ...init, redirect: "manual", signal: AbortSignal.timeout(15_000) }).catch((error) => {
    throw new UserError(
      `${url} cannot be reached (${error.cause?.code ?? error.name}). Check --url, and that the gateway is deployed or running.`,
    );
  });
}

async function askJson(url: string, init?: RequestInit): Promise<Record<string, unknown>> {
  const response = await ask(url, init);
  const body = await response.json().catch(() => undefined);
  if (response.ok && body) return body as Record<string, unknown>;
  throw new UserError(
    `${url} answered HTTP ${response.status} and no usable JSON. Let this path through any proxy, firewall or Access rule.`,
  );
}

export async function checkReachable(url: string): Promise<string> {
  const response = await ask(url, { method: "POST" });
  const said = await response.text();
  if (response.status === 401 && response.headers.get("www-authenticate")?.includes("resource_metadata")) return url;
  if (said.startsWith("monban ")) throw new UserError(said.trim());
  const advice =
    response.status === 404
      ? "Check --url and --server, or deploy again"
      : "A proxy, firewall or Access rule may stand in front of it";
  throw new UserError(`${url} answered HTTP ${response.status} where monban asks for sign-in. ${advice}.`);
}

export async function checkMetadata(origin: string, { path }: ServerEntry): Promise<string> {
  const { resource } = await askJson(`${origin}/.well-known/oauth-protected-resource${path}`);
  const { issuer } = await askJson(`${origin}/.well-known/oauth-authorization-server`);
  if (resource === `${origin}${path}` && issuer === origin) return `issuer ${origin}`;
  throw new UserError(
    `The gateway calls itself ${issuer}, so clients that use ${origin} will refuse it. Set --public-url or MONBAN_PUBLIC_URL to the address that they use.`,
  );
}

/** Goes as far as a client does before a person takes over. */
export async function checkConsent(origin: string, { path }: ServerEntry): Promise<void> {
  const client = { client_name: "monban doctor", redirect_uris: [REDIRECT], token_endpoint_auth_method: "none" };
  const { client_id } = await askJson(`${origin}/register`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(client),
  });
  const query = new URLSearchParams({
    client_id: String(client_id),
    redirect_uri: REDIRECT,
    response_type: "code",
    resource: `${origin}${path}`,
    code_challenge: "A".repeat(43),
    code_challenge_method: "S256",
  });
  const { status, body } = await ask(`${origin}/authorize?${query}`);
  await body?.cancel();
  if (status !== 200)
    throw new UserError(`The consent page answered HTTP ${status}. Check the OAUTH_KV binding and the Worker's log.`);
}

/** For each service of the server, the read likeliest to need no value. */
function readsOf({ compilation }: Compiled, server: ServerEntry) {
  const offered = new Set(offeredBy(server, compilation).map(({ route }) => route));
  return server.services.flatMap((service) => {
    const { operations = [], entry } = compilation.services[service] ?? {};
    const plain = operations.find(({ route, operation: { parameters, tenantPlaces, settings } }) => {
      const needs =
        parameters.some(({ required, supplied }) => required && !supplied) ||
        tenantPlaces?.length ||
        (settings?.atLeastOne ?? entry?.settings.atLeastOne);
      return (
        offered.has(route) && route.method === "GET" && route.effect === "read" && !route.path.includes("{") && !needs
      );
    });
    const withTenant = operations.find(
      ({ route }) =>
        offered.has(route) && route.method === "GET" && route.effect === "read" && !route.path.includes("{"),
    );
    const { route } = plain ?? withTenant ?? {};
    return route ? [{ service, route }] : [];
  });
}

const MENDS: Record<string, string> = {
  not_configured: "Set the secrets first.",
  upstream_auth: "Check the credential's secrets and their rights.",
  upstream_failure: "Check the service's baseUrl, and that the gateway can reach it.",
  upstream_rejected: "Check the service's baseUrl.",
};

export async function checkRead(built: Compiled, server: ServerEntry, connection: Connection): Promise<string> {
  let untried = 'no read works without arguments. Try one with "monban call"';
  for (const { service, route } of readsOf(built, server)) {
    const own = toolOf(server, route);
    const { text } = await callTool(
      connection,
      own ?? toolName(server, "api_get"),
      own ? {} : { service, path: route.path },
    );
    const { error } = JSON.parse(text) as { error?: { type: string; message: string; status?: number } };
    if (!error) return `${service}: GET ${route.path}`;
    if (error.type === "auth_required" || error.type === "tenant_mismatch")
      untried =
        "it needs a person's account and tenant. Run this with --url, and a token from the account page in MONBAN_TOKEN";
    else if (error.type !== "schema_validation")
      throw new UserError(
        `${service}: GET ${route.path} gave ${error.type}${error.status ? ` (HTTP ${error.status})` : ""}. ${MENDS[error.type] ?? error.message}`,
      );
  }
  throw new Untried(untried);
}
