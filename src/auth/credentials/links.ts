import { Failure } from "../../base/failure.ts";
import { own } from "../../base/json.ts";
import type { ServerEntry } from "../../catalog/format.ts";
import type { OAuthCredential } from "../../config/credentials.ts";
import { recordEvent } from "../../state/audit-trail.ts";
import { userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { Provider } from "../../state/provider.ts";
import type { Tokens } from "../../state/token-endpoint.ts";
import type { Caller, Holder } from "../identity/caller.ts";
import { forgetUser } from "../recent.ts";
import { isPerUser, labelOf } from "./kinds.ts";

export function providerOf({ manifest: { config } }: Gateway, name: string): Provider<OAuthCredential> | undefined {
  const credential = own(config.credentials, name);
  return credential?.type === "oauth2" ? { name, credential, origins: config.origins } : undefined;
}

/** The credentials of a server's services that each person links for themselves. */
export function personalCredentials({ manifest }: Gateway, { reach }: Pick<ServerEntry, "reach">): string[] {
  const names = reach.flatMap((service) => manifest.services[service]?.credential ?? []);
  return [...new Set(names)].filter((name) => isPerUser(manifest.config.credentials[name]));
}

/** It opens only for the person that it names, or their sponsor, once they have signed in. */
export function linkUrl({ origin }: Gateway, { userId, connectionId, provider }: Caller, credential: string): string {
  return `${origin}/link/${credential}?${new URLSearchParams({ user: userId, connection: connectionId, via: provider })}`;
}

export function linkRequired(gateway: Gateway, caller: Caller, credential: string): Failure {
  const url = linkUrl(gateway, caller, credential);
  const who = caller.sponsorId ? "The gateway's owner" : "The user";
  const message = `${who} must link a ${labelOf(gateway.manifest.config, credential)} account at ${url} and then you can call again.`;
  return new Failure("auth_required", message, { url });
}

export async function saveLink(
  gateway: Gateway,
  { userId, name }: Holder,
  credential: string,
  link: { reach: string; tokens: Tokens; connectionId?: string; unlessNarrower?: boolean },
): Promise<void> {
  const state = userState(gateway.env, userId);
  await state.links.save(credential, link.reach, link.tokens, link.unlessNarrower);
  if (link.connectionId) await state.connections.addReach(link.connectionId, credential, link.reach);
  forgetUser(userId);
  await recordEvent(gateway, {
    event: "link_created",
    userId,
    user: name,
    subject: credential,
    tenant: link.reach || undefined,
  });
}

/** Without `reaches`, every link of the credential. */
export async function removeLinks(gateway: Gateway, { userId, name }: Holder, credential: string, reaches?: string[]) {
  const state = userState(gateway.env, userId);
  const { removed, revoked } = await state.links.remove(credential, reaches, providerOf(gateway, credential));
  forgetUser(userId);
  const services = Object.values(gateway.manifest.services).filter(
    (each) => each.caches && each.credential === credential,
  );
  for (const service of services) await state.replies.drop(service.name);
  if (removed > 0) await recordEvent(gateway, { event: "link_removed", userId, user: name, subject: credential });
  return { removed, revoked };
}
