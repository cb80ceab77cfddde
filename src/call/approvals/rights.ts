import type { Person } from "../../auth/caller.ts";
import { pageCaller } from "../../auth/people.ts";
import { Failure } from "../../base/failure.ts";
import type { DraftSummary } from "../../state/drafts.ts";
import type { Gateway } from "../../state/gateway.ts";
import { beginCall, type CallContext } from "../context.ts";
import { type Freshness, findTenant, reachOf } from "../tenant/membership.ts";

type Policy = Pick<DraftSummary, "by" | "role">;

export const isOwnDraft = (person: Person, authorId: string, { sponsorId }: DraftSummary): boolean =>
  person.userId === (sponsorId ?? authorId);

/** A role is the same in every tenant, so its holder must also belong to the draft's. `within` shares a call's budget. */
export async function belongsTo(
  gateway: Gateway,
  person: Person,
  draft: DraftSummary,
  freshness: Freshness,
  within?: CallContext,
): Promise<boolean> {
  const tenancy = gateway.manifest.services[draft.service]?.tenancy;
  const server = gateway.manifest.servers[draft.server];
  if (!draft.tenant || !tenancy || person.owner) return true;
  if (!server) return false;
  const context = {
    ...(within ?? beginCall({ gateway, server, caller: pageCaller(person) })),
    caller: pageCaller(person),
  };
  try {
    return (
      findTenant((await reachOf(context, tenancy, freshness, String(draft.tenant.id))).tenants, draft.tenant.id) !==
      undefined
    );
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
