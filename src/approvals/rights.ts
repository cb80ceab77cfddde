import { beginInvocation, type Step } from "../audit/invocation.ts";
import type { Person } from "../auth/identity/caller.ts";
import { pageCaller } from "../auth/identity/people.ts";
import { Failure } from "../base/failure.ts";
import { type Freshness, loadTenantAccess } from "../call/tenant/membership.ts";
import { decide } from "../policy/decide.ts";
import type { Gateway } from "../state/gateway.ts";
import type { ApprovalPolicy, DraftSummary } from "../state/stores/drafts/types.ts";

/** A service identity's drafts count as its sponsor's own. */
export const isOwnDraft = (person: Person, authorId: string, { sponsorId }: DraftSummary): boolean =>
  person.userId === (sponsorId ?? authorId);

const policiesOf = (draft: DraftSummary): ApprovalPolicy[] => draft.plan?.policies ?? [draft];

/** Whether the person holds the approver role of every one of these policies. */
export function holdsApproverRole(person: Person, draft: DraftSummary, policies = policiesOf(draft)): boolean {
  return policies.length > 0 && policies.every(({ role }) => role !== undefined && person.roles.includes(role));
}

/** Whether the policies let this person approve. Someone other than the author must also pass `belongsToTenants`. */
export function mayApprove(
  person: Person,
  authorId: string,
  draft: DraftSummary,
  policies = policiesOf(draft),
): boolean {
  if (isOwnDraft(person, authorId, draft)) return policies.every(({ by }) => by !== "other");
  return holdsApproverRole(person, draft, policies);
}

const NOT_A_MEMBER = ["auth_required", "upstream_auth", "upstream_rejected"];

/**
 * Whether the person belongs to every tenant of a draft or plan. An approver role is the same in every tenant, so it
 * is not enough by itself. With `within`, the look-ups share that invocation's budget.
 */
export async function belongsToTenants(
  gateway: Gateway,
  person: Person,
  draft: DraftSummary,
  freshness: Freshness,
  within?: Step,
): Promise<boolean> {
  const server = gateway.manifest.servers[draft.server];
  const caller = pageCaller(person);
  for (const { service, tenant } of person.owner ? [] : (draft.plan?.targets ?? [draft])) {
    const tenancy = gateway.manifest.services[service]?.tenancy;
    if (!tenant || !tenancy) continue;
    if (!server) return false;
    const step = within ? { ...within, caller } : beginInvocation({ gateway, server, caller });
    try {
      const { tenants } = await loadTenantAccess(step, tenancy, freshness, String(tenant.id));
      if (!decide(step, { tenant: { id: tenant.id, available: tenants } }).allowed) return false;
    } catch (error) {
      if (error instanceof Failure && NOT_A_MEMBER.includes(error.type)) return false;
      throw error;
    }
  }
  return true;
}
