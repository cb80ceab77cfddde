import { canonicalJson } from "../../base/json.ts";
import type { Credential, OAuthCredential } from "../../config/credentials.ts";
import type { LoadedConfig } from "../config/load.ts";
import type { Lock, PinnedAuthorization } from "../lock-file.ts";

export const isDiscovered = (credential: Credential | undefined): credential is OAuthCredential =>
  credential?.type === "oauth2" && credential.discover === true;

/** A credential with `discover`, completed from its pin. What the configuration says wins. */
export function withAuthorization(credential: OAuthCredential, pinned: PinnedAuthorization): OAuthCredential {
  const { resource, authorizeUrl, tokenUrl, revokeUrl, scopes, ...discovered } = pinned;
  const takesSecretInBody = pinned.clientAuthMethods?.includes("client_secret_post");
  return {
    ...credential,
    authorizeUrl: credential.authorizeUrl ?? authorizeUrl,
    tokenUrl: credential.tokenUrl ?? tokenUrl,
    revokeUrl: credential.revokeUrl ?? revokeUrl,
    scopes: credential.scopes ?? scopes,
    clientAuth: credential.clientAuth ?? (takesSecretInBody ? "body" : "basic"),
    authorizeParams: { resource, ...credential.authorizeParams },
    tokenParams: { resource, ...credential.tokenParams },
    discovered,
  };
}

/** Completes each credential that has `discover`, so that the gateway itself never discovers an address. */
export function applyPinnedAuthorization({ config, mistake }: LoadedConfig, servers: Lock["mcpServers"]): void {
  for (const [name, credential] of Object.entries(config.credentials)) {
    if (!isDiscovered(credential)) continue;
    const path = ["credentials", name, "discover"];
    const users = Object.entries(config.services).filter(([, service]) => service.credential === name);
    if (users.length === 0 || users.some(([, service]) => !service.mcp))
      throw mistake(path, "such a credential is only for a service with `mcp`. Name it in that service alone.");
    const pins = users.flatMap(([service]) => servers[service]?.authorization ?? []);
    if (new Set(pins.map(canonicalJson)).size > 1)
      throw mistake(
        path,
        "its services are different servers, whose tokens must not mix. Give each its own credential.",
      );
    const [pinned] = pins;
    // Without a pin, its services are optional and were left out.
    if (pinned) config.credentials[name] = withAuthorization(credential, pinned);
    else delete config.credentials[name];
  }
}
