import { beginInvocation, type Step } from "../audit/invocation.ts";
import type { Person } from "../auth/identity/caller.ts";
import { pageCaller } from "../auth/identity/people.ts";
import { Failure } from "../base/failure.ts";
import { type Freshness, loadTenantAccess } from "../call/tenant/membership.ts";
import { decide } from "../policy/decide.ts";
import type { Gateway } from "../state/gateway.ts";
import type { DraftSummary } from "../state/stores/drafts.ts";

type Policy = Pick<DraftSummary, "by" | "role">;

export const isOwnDraft = (person: Person, authorId: string, { sponsorId }: DraftSummary): boolean =>
  person.userId === (sponsorId ?? authorId);

/** A role is the same in every tenant, so its holder must also belong to the draft's. `within` shares a call's budget. */
export async function belongsTo(
  gateway: Gateway,
  person: Person,
  draft: DraftSummary,
  freshness: Freshness,
  within?: Step,
): Promise<boolean> {
  const tenancy = gateway.manifest.services[draft.service]?.tenancy;
  const server = gateway.manifest.servers[draft.server];
  if (!draft.tenant || !tenancy || person.owner) return true;
  if (!server) return false;
  const caller = pageCaller(person);
  const step = within ? { ...within, caller } : beginInvocation({ gateway, server, caller });
  try {
    const { tenants } = await loadTenantAccess(step, tenancy, freshness, String(draft.tenant.id));
    return decide(step, { tenant: { id: draft.tenant.id, available: tenants } }).allowed;
  } catch (error) {
    if (error instanceof Failure && ["auth_required", "upstream_auth", "upstream_rejected"].includes(error.type))
      return false;
    throw error;
  }
}

export const holdsRole = (person: Person, { role }: Policy): boolean =>
  role !== undefined && person.roles.includes(role);

/** Whether the policy lets this person approve, their tenant aside. */
export function mayApprove(person: Person, authorId: string, draft: DraftSummary, policy: Policy = draft): boolean {
  return isOwnDraft(person, authorId, draft) ? policy.by !== "other" : holdsRole(person, policy);
}
