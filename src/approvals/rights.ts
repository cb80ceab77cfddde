import { beginCall, type Step } from "../audit/invocation.ts";
import type { Person } from "../auth/identity/caller.ts";
import { pageCaller } from "../auth/identity/people.ts";
import { Failure } from "../base/failure.ts";
import { type Freshness, findTenant, loadTenantAccess } from "../call/tenant/membership.ts";
import { routeByKey, routeKey } from "../catalog/format.ts";
import type { CallRequest } from "../policy/call.ts";
import { mayCall } from "../policy/decide.ts";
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
  const step = {
    ...(within ?? beginCall({ gateway, server, caller: pageCaller(person) })),
    caller: pageCaller(person),
  };
  try {
    return (
      findTenant(
        (await loadTenantAccess(step, tenancy, freshness, String(draft.tenant.id))).tenants,
        draft.tenant.id,
      ) !== undefined
    );
  } catch (error) {
    if (error instanceof Failure && ["auth_required", "upstream_auth", "upstream_rejected"].includes(error.type))
      return false;
    throw error;
  }
}

/** One author's connections can differ in roles and tenants. Without `request`, any tool for the operation will do. */
export async function outOfReach(
  step: Step,
  draft: DraftSummary,
  request?: CallRequest,
): Promise<"forbidden" | "tenant_mismatch" | undefined> {
  const { gateway, server, caller } = step;
  if (draft.connectionId === caller.connectionId) return undefined;
  const service = gateway.manifest.services[draft.service];
  const route = service && routeByKey(await gateway.catalog.table(service), draft.operation);
  if (!service || !route) return "forbidden";
  const narrow = Object.values(server.narrowTools).filter((key) => {
    const tool = gateway.manifest.narrowTools[key];
    return tool?.service === service.name && routeKey(tool.route) === draft.operation;
  });
  const ways = request ? [request.narrow?.key] : [undefined, ...narrow];
  if (!ways.some((key) => mayCall(step, service, route, key))) return "forbidden";
  if (!draft.tenant || !service.tenancy) return undefined;
  return findTenant((await loadTenantAccess(step, service.tenancy, "recent")).tenants, draft.tenant.id)
    ? undefined
    : "tenant_mismatch";
}

export const holdsRole = (person: Person, { role }: Policy): boolean =>
  role !== undefined && person.roles.includes(role);

/** Whether the policy lets this person approve, their tenant aside. */
export function mayApprove(person: Person, authorId: string, draft: DraftSummary, policy: Policy = draft): boolean {
  return isOwnDraft(person, authorId, draft) ? policy.by !== "other" : holdsRole(person, policy);
}
