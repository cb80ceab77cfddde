// Finds the authorization server of an MCP server that uses MCP's own OAuth (RFC 9728 and RFC 8414).
import {
  checkResourceAllowed,
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
} from "@modelcontextprotocol/client";
import { defined } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";
import { isLoopback, mayContact, swapOrigin } from "../../config/origins.ts";
import type { PinnedAuthorization } from "../lock-file.ts";
import { guardedFetch, printableMessage } from "./fetch.ts";

async function discover(url: string, origins: Record<string, string>): Promise<PinnedAuthorization> {
  const isLocal = isLoopback(swapOrigin(origins, url));
  /** A server elsewhere must not direct requests at this machine. */
  function checked(address: string): string {
    const given = new URL(address);
    const isAllowed = mayContact(origins, swapOrigin(origins, given)) && (isLocal || !isLoopback(given));
    if (isAllowed && !given.username) return address;
    throw new UserError(
      `${url} names ${given.origin} for its sign-in, which is not a public https address. Tell its owner.`,
    );
  }
  const fetchFn = async (target: string | URL, init?: RequestInit) =>
    guardedFetch(origins)(checked(String(target)), init);

  const challenge = await fetchFn(url, {
    method: "POST",
    headers: { accept: "application/json, text/event-stream", "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }),
  });
  await challenge.body?.cancel();
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(challenge);
  const metadata = await discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl }, fetchFn).catch(
    (error) => {
      // Servers of protocol 2025-03-26 have no such metadata, and are their own authorization server.
      if (resourceMetadataUrl || error instanceof UserError) throw error;
    },
  );
  const resource = metadata?.resource ?? url;
  // Refuse metadata that names another server's resource, or this server would be sent tokens that are valid there.
  const isOwn = (requestedResource: string | URL) =>
    checkResourceAllowed({ requestedResource, configuredResource: resource });
  if (!isOwn(url) && !isOwn(swapOrigin(origins, url)))
    throw new UserError(`${url} says that it is ${new URL(resource)}. If that is right, give that URL in \`mcp\`.`);

  const issuer = metadata?.authorization_servers?.[0] ?? new URL(url).origin;
  const server = await discoverAuthorizationServerMetadata(issuer, { fetchFn });
  if (!server)
    throw new UserError(
      `${url} publishes no OAuth metadata. Replace \`discover\` with authorizeUrl, tokenUrl and clientId.`,
    );
  const { revocation_endpoint: revokeUrl, authorization_response_iss_parameter_supported: sendsIssuer } =
    server as Record<string, unknown>;
  return defined({
    issuer: server.issuer,
    resource,
    authorizeUrl: checked(server.authorization_endpoint),
    tokenUrl: checked(server.token_endpoint),
    revokeUrl: typeof revokeUrl === "string" ? checked(revokeUrl) : undefined,
    registerUrl: server.registration_endpoint && checked(server.registration_endpoint),
    scopes: scope?.split(" ") ?? metadata?.scopes_supported,
    clientAuthMethods: server.token_endpoint_auth_methods_supported,
    sendsIssuer: sendsIssuer === true || undefined,
  });
}

export function discoverAuthorization(url: string, origins: Record<string, string>): Promise<PinnedAuthorization> {
  return discover(url, origins).catch((error) => {
    if (error instanceof UserError) throw error;
    throw new UserError(
      `The OAuth metadata of ${url} cannot be used (${printableMessage(error.message)}). Replace \`discover\` with authorizeUrl, tokenUrl and clientId.`,
    );
  });
}
