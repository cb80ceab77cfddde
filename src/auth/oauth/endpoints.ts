import { logError } from "../../base/log.ts";
import type { Gateway } from "../../state/gateway.ts";
import { SCOPES } from "../identity/caller.ts";
import { throttled } from "../limits.ts";
import { moveClientSecret } from "./client-secret.ts";
import { normalizeResources, RESOURCE_METADATA_PATH, withoutFinalSlash } from "./resources.ts";
import { askLibrary, REGISTRATION_PATH, TOKEN_PATH } from "./server.ts";

const SERVER_METADATA_PATH = "/.well-known/oauth-authorization-server";
const MAX_TOKEN_REQUEST_BYTES = 64_000;
// Anyone may register, and what they send is stored.
const MAX_REGISTRATION_BYTES = 16_000;
const CORS = { "access-control-allow-origin": "*", "access-control-allow-headers": "*" };

const oauthError = (status: number, error: string, description: string, headers = {}) =>
  Response.json({ error, error_description: description }, { status, headers: { ...CORS, ...headers } });

const tooLarge = (maxBytes: number) => oauthError(413, "invalid_request", `The request is over ${maxBytes / 1000} KB.`);

/** Undefined for a body over `maxBytes`, whether or not it declared its length. */
async function readText({ body }: Request, maxBytes: number): Promise<string | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return new Blob(chunks).text();
}

async function register(gateway: Gateway, request: Request, execution: ExecutionContext): Promise<Response> {
  const body = await readText(request, MAX_REGISTRATION_BYTES);
  if (body === undefined) return tooLarge(MAX_REGISTRATION_BYTES);
  const retryAfter = await throttled(gateway, request, "registrationsPerHour");
  if (retryAfter)
    return oauthError(429, "temporarily_unavailable", "Too many registrations from this address.", {
      "retry-after": String(retryAfter),
    });
  return askLibrary(gateway, new Request(request, { body }), execution);
}

/** Issues, refreshes or revokes a token. */
async function answerTokenRequest(gateway: Gateway, request: Request, execution: ExecutionContext): Promise<Response> {
  const body = await readText(request, MAX_TOKEN_REQUEST_BYTES);
  if (body === undefined) return tooLarge(MAX_TOKEN_REQUEST_BYTES);
  const headers = new Headers(request.headers);
  const form = new URLSearchParams(body);
  normalizeResources(gateway, form);
  await moveClientSecret(gateway, headers, form);
  return askLibrary(gateway, new Request(request, { headers, body: form.toString() }), execution);
}

/** A client compares `resource` with the URL that its user typed, so a final slash in `path` is kept. */
function resourceMetadata({ origin, manifest }: Gateway, path: string): Response | undefined {
  if (!Object.values(manifest.servers).some((server) => server.path === withoutFinalSlash(path))) return undefined;
  const metadata = {
    resource: `${origin}${path}`,
    authorization_servers: [origin],
    scopes_supported: SCOPES,
    bearer_methods_supported: ["header"],
  };
  return Response.json(metadata, { headers: CORS });
}

const POST_HANDLERS = new Map([
  [SERVER_METADATA_PATH, askLibrary],
  [REGISTRATION_PATH, register],
  [TOKEN_PATH, answerTokenRequest],
]);

/** Answers metadata, registration, token and revocation requests; undefined for any other path. */
export function serveOAuth(
  gateway: Gateway,
  request: Request,
  execution: ExecutionContext,
): Promise<Response> | Response | undefined {
  const { pathname } = new URL(request.url);
  if (pathname.startsWith(RESOURCE_METADATA_PATH)) {
    const path = pathname.slice(RESOURCE_METADATA_PATH.length);
    return resourceMetadata(gateway, withoutFinalSlash(path) === "" ? "/mcp" : path);
  }
  const handlePost = POST_HANDLERS.get(pathname);
  if (!handlePost) return undefined;
  const handle = request.method === "POST" ? handlePost : askLibrary;
  return handle(gateway, request, execution).catch((error) => {
    logError(error, { route: pathname });
    return oauthError(503, "temporarily_unavailable", "The gateway could not read its own storage. Try again.");
  });
}
