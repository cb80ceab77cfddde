import { Failure } from "../../base/failure.ts";
import type { ServerEntry } from "../../catalog/format.ts";
import { recordEvent } from "../../state/audit-trail.ts";
import { userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import { LINKS_PER_REMOVAL, type Link, type LinkKey, type SaveOptions, signInKey } from "../../state/stores/links.ts";
import type { Tokens } from "../../state/token-endpoint.ts";
import type { Caller, Holder } from "../identity/caller.ts";
import { forgetUser } from "../recent.ts";
import { isPerUser, labelOf, providerOf } from "./kinds.ts";
import { linkUrl } from "./link-url.ts";

/** The credentials of a server's services that each person links for themselves. */
export function personalCredentials(
  { manifest }: Gateway,
  { allServices }: Pick<ServerEntry, "allServices">,
): string[] {
  const names = allServices.flatMap((service) => manifest.services[service]?.credential ?? []);
  return [...new Set(names)].filter((name) => isPerUser(manifest.config.credentials[name]));
}

export const isUsedByService = ({ manifest }: Gateway, credential: string): boolean =>
  Object.values(manifest.services).some((service) => service.credential === credential);

/** `refused` is the link that the upstream no longer accepts, if there is one. */
export function linkRequired(gateway: Gateway, caller: Caller, credential: string, refused?: Link): Failure {
  const url = linkUrl(gateway, caller, credential);
  const who = caller.sponsorId ? "The gateway's owner" : "The user";
  const label = labelOf(gateway.manifest.config, credential);
  const tenant = refused?.tenantId ? ` for the tenant ${refused.tenantId}` : "";
  const request = refused
    ? `${label} no longer accepts the account that was linked${tenant}. ${who} must link it again`
    : `${who} must link a ${label} account`;
  return new Failure("auth_required", `${request} at ${url} and then you can call again.`, { url });
}

/** Returns whether the account was linked; see `SaveOptions` for when it is not. */
export async function saveLink(
  gateway: Gateway,
  { userId, name }: Holder,
  key: LinkKey,
  tokens: Tokens,
  options?: SaveOptions,
): Promise<boolean> {
  if (!(await userState(gateway.env, userId).links.save(key, tokens, options))) return false;
  forgetUser(userId);
  const about = { subject: key.credential, tenant: key.tenantId || undefined };
  await recordEvent(gateway, { event: "link_created", userId, user: name, ...about });
  return true;
}

/** Without `tenantIds`, it removes every link of the credential. */
export async function removeLinks(
  gateway: Gateway,
  { userId, name }: Holder,
  credential: string,
  tenantIds?: string[],
) {
  const state = userState(gateway.env, userId);
  let [removed, revoked] = [0, 0];
  for (;;) {
    const batch = await state.links.remove(credential, tenantIds, providerOf(gateway, credential));
    removed += batch.removed;
    revoked += batch.revoked;
    if (batch.removed < LINKS_PER_REMOVAL) break;
  }
  forgetUser(userId);
  const services = Object.values(gateway.manifest.services).filter(
    (each) => each.caches && each.credential === credential,
  );
  for (const service of services) await state.replies.drop(service.name);
  if (removed > 0) await recordEvent(gateway, { event: "link_removed", userId, user: name, subject: credential });
  return { removed, revoked };
}

export async function removeAllLinks(gateway: Gateway, holder: Holder): Promise<void> {
  const links: Link[] = await userState(gateway.env, holder.userId).links.list();
  for (const credential of new Set(links.map((link) => link.credential)))
    await removeLinks(gateway, holder, credential);
}

/** Removes and revokes every upstream token of a person, including those that only served to check their sign-in. */
export async function removeAllTokens(gateway: Gateway, holder: Holder, provider: string): Promise<void> {
  await removeAllLinks(gateway, holder);
  const { links } = userState(gateway.env, holder.userId);
  await links.remove(signInKey(provider).credential, undefined, providerOf(gateway, provider));
}
