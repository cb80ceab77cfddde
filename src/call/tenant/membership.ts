import type { RequestContext, Step } from "../../audit/invocation.ts";
import { isPerUser } from "../../auth/credentials/kinds.ts";
import { linkRequired } from "../../auth/credentials/links.ts";
import type { Caller } from "../../auth/identity/caller.ts";
import { loadCaller } from "../../auth/identity/people.ts";
import { beforeReading, forgetUser, Recent } from "../../auth/recent.ts";
import { Failure } from "../../base/failure.ts";
import { own, textOf } from "../../base/json.ts";
import type { Tenancy } from "../../config/tenants.ts";
import type { Tenant } from "../../policy/call.ts";
import { findTenant } from "../../policy/tenants.ts";
import { userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { Link } from "../../state/stores/links.ts";
import { listTenants } from "./list-tenants.ts";

/** The tenants that a connection can reach, and the one that it is on. */
export interface TenantAccess {
  tenants: Tenant[];
  current?: Tenant;
}

/** `recent` may be this isolate's copy; `stored` reads the current tenant anew; `upstream` also asks who belongs. */
export type Freshness = "recent" | "stored" | "upstream";

const MEMBERSHIP_MS = 300_000;
const MAX_CONFINED_LOOK_UPS = 5;

const recent = new Recent<TenantAccess>();

export const tenancyOf = ({ gateway }: RequestContext, name: string): Tenancy =>
  gateway.manifest.config.tenants[name] as Tenancy;

const isRefusal = (error: unknown) =>
  error instanceof Failure && ["upstream_auth", "upstream_rejected"].includes(error.type);

/** A refusal or an empty list passes on to the next source. An outage does not: a shorter list could look like one tenant. */
export async function firstNonEmptyList(step: Step, { list }: Tenancy, linkTenantId: string): Promise<Tenant[]> {
  let refusal: unknown;
  for (const source of list) {
    const tenants = await listTenants(step, source, linkTenantId || undefined).catch((error) => {
      if (!isRefusal(error)) throw error;
      refusal ??= error;
      return [];
    });
    if (tenants.length > 0) return tenants;
  }
  if (refusal) throw refusal;
  return [];
}

export function credentialOf({ manifest }: Gateway, { list }: Tenancy): string | undefined {
  const name = manifest.services[list[0]?.service ?? ""]?.credential;
  return isPerUser(manifest.config.credentials[name ?? ""]) ? name : undefined;
}

/**
 * The links through which to check membership. With many links, checking each would use up the invocation's requests,
 * so a link whose tenant was listed when it was made is skipped.
 */
function linksToAsk(links: Link[], callTenantId: string | undefined): Link[] {
  const usable = links
    .filter(({ refused }) => !refused)
    .sort((a, b) => Number(b.tenantId === callTenantId) - Number(a.tenantId === callTenantId));
  if (usable.length <= MAX_CONFINED_LOOK_UPS) return usable;
  return usable
    .filter(({ tenantId, listedAs }) => tenantId === callTenantId || listedAs === undefined)
    .slice(0, MAX_CONFINED_LOOK_UPS);
}

/** The tenants of links that are each confined to one, without those that the person no longer belongs to. */
async function confinedTenants(step: Step, tenancy: Tenancy, links: Link[], callTenantId?: string): Promise<Tenant[]> {
  const listed: Tenant[] = [];
  const removed: string[] = [];
  for (const { tenantId } of linksToAsk(links, callTenantId)) {
    if (findTenant(listed, tenantId)) continue;
    try {
      listed.push(...(await firstNonEmptyList(step, tenancy, tenantId)));
      if (!findTenant(listed, tenantId)) removed.push(tenantId);
    } catch (error) {
      // Keep a tenant whose link was refused, or another could become current. Only calls to that tenant fail.
      const linkIsLost = error instanceof Failure && error.type === "auth_required";
      if (tenantId === callTenantId || !(isRefusal(error) || linkIsLost)) throw error;
    }
  }
  return links
    .filter(({ tenantId }) => !removed.includes(tenantId))
    .map(({ tenantId, listedAs }) => findTenant(listed, tenantId) ?? { id: tenantId, ...listedAs });
}

/** Asks the upstream for the caller's tenants. `callTenantId` is the tenant of the current call, whose link is asked first. */
async function loadMembership(step: Step, tenancy: Tenancy, callTenantId?: string): Promise<Tenant[]> {
  const credential = credentialOf(step.gateway, tenancy);
  const links = step.caller.links.filter((link) => link.credential === credential);
  if (credential && links.length === 0) throw linkRequired(step.gateway, step.caller, credential);
  const confined = links.filter(({ tenantId }) => tenantId !== "");
  const allConfined = links.length > 0 && confined.length === links.length;
  const listed = allConfined ? [] : await firstNonEmptyList(step, tenancy, "");
  const unlisted = confined.filter(({ tenantId }) => !findTenant(listed, tenantId));
  return [...listed, ...(await confinedTenants(step, tenancy, unlisted, callTenantId))];
}

function fromIdentity({ claims, tenant, sponsorId }: Caller, { claim }: Tenancy): Tenant[] {
  // Only the owner can give a service identity its tenant; a person's token can only narrow their own.
  const ids = sponsorId ? [tenant ?? []].flat() : (own(claims, claim ?? "") ?? []);
  return ids.map((id) => ({ id }));
}

async function readTenantAccess(
  step: Step,
  name: string,
  freshness: Freshness,
  callTenantId?: string,
): Promise<TenantAccess> {
  const { gateway, caller } = step;
  const tenancy = tenancyOf(step, name);
  const store = () => userState(gateway.env, caller.userId).tenants;
  const narrowed = (all: Tenant[]) =>
    all
      .filter(({ id }) => String(id) === (caller.tenant ?? String(id)))
      .map(({ id, label }) => ({ id, label: label ?? own(tenancy.labels, String(id)) }));
  const claimed = tenancy.list.length === 0 ? narrowed(fromIdentity(caller, tenancy)) : undefined;
  if (claimed && claimed.length < 2) return { tenants: claimed, current: claimed[0] };
  const stored = await store().get(caller.connectionId, name);
  let tenants = claimed;
  if (!tenants) {
    const linked =
      freshness === "recent" && caller.links.length > 0
        ? caller
        : ((await loadCaller(gateway, caller.userId, caller.connectionId)) ?? caller);
    const links = JSON.stringify(
      linked.links.map(({ credential, tenantId, linkedAt }) => [credential, tenantId, linkedAt]),
    );
    const usable =
      freshness !== "upstream" &&
      stored.members?.links === links &&
      Date.now() - stored.members.checkedAt < MEMBERSHIP_MS;
    const members =
      usable && stored.members
        ? stored.members
        : {
            tenants: await loadMembership({ ...step, caller: linked }, tenancy, callTenantId),
            checkedAt: Date.now(),
            links,
          };
    if (!usable) await store().set(caller.connectionId, name, { members });
    tenants = narrowed(members.tenants);
  }
  return { tenants, current: tenants.length === 1 ? tenants[0] : findTenant(tenants, stored.current) };
}

export async function loadTenantAccess(
  step: Step,
  name: string,
  freshness: Freshness,
  callTenantId?: string,
): Promise<TenantAccess> {
  const { userId, connectionId } = step.caller;
  const key = `${userId} ${connectionId} ${name}`;
  const known = freshness === "recent" && recent.get(key);
  if (known) return known;
  const readAt = beforeReading();
  const access = await readTenantAccess(step, name, freshness, callTenantId);
  recent.set(key, userId, access, readAt);
  return access;
}

export async function chooseTenant(step: Step, name: string, id: unknown): Promise<Tenant> {
  const { gateway, caller } = step;
  const find = async (freshness: Freshness) =>
    findTenant((await loadTenantAccess(step, name, freshness, textOf(id))).tenants, id);
  const tenant = (await find("stored")) ?? (await find("upstream"));
  if (!tenant)
    throw new Failure(
      "tenant_mismatch",
      `You do not belong to ${textOf(id).slice(0, 100)}, so nothing changed. Choose one from the list of your tenants.`,
    );
  await userState(gateway.env, caller.userId).tenants.set(caller.connectionId, name, { current: String(tenant.id) });
  forgetUser(caller.userId);
  return tenant;
}
