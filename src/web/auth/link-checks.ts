// The reads that the gateway makes while a person links an account.
import { beginInvocation } from "../../audit/invocation.ts";
import type { Person } from "../../auth/identity/caller.ts";
import { loadPerson, pageCaller } from "../../auth/identity/people.ts";
import { Failure } from "../../base/failure.ts";
import { lookUp } from "../../call/look-up.ts";
import { NO_INPUT } from "../../call/request/from-values.ts";
import { credentialOf, firstNonEmptyList } from "../../call/tenant/membership.ts";
import { routeKey } from "../../catalog/format.ts";
import { isUsuallyPublic, trialRank } from "../../catalog/trial-read.ts";
import { findTenant } from "../../policy/tenants.ts";
import { userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { LinkKey } from "../../state/stores/links.ts";

const MAX_CANDIDATE_READS = 6;

const serverOffering = ({ manifest }: Gateway, service = "") =>
  Object.values(manifest.servers).find(({ allServices }) => allServices.includes(service));

/**
 * Tries a person's key with one read. Only a 401 refuses it: a good key can lack the right to one operation, and an
 * outage says nothing about it.
 */
export async function tryKey(gateway: Gateway, person: Person, credential: string, trialKey: string) {
  for (const service of Object.values(gateway.manifest.services)) {
    const server = service.credential === credential && serverOffering(gateway, service.name);
    if (!server) continue;
    const step = beginInvocation({ gateway, server, caller: { ...pageCaller(person), trialKey } });
    const candidates = (await gateway.catalog.table(service)).routes
      .filter(({ method, effect, path }) => method === "GET" && effect === "read" && !path.includes("{"))
      .filter((route) => !isUsuallyPublic(route))
      .sort((a, b) => trialRank(a) - trialRank(b) || a.path.length - b.path.length);
    for (const route of candidates.slice(0, MAX_CANDIDATE_READS)) {
      const { operation } = await gateway.catalog.target(service, route);
      if (
        operation.tenantPlaces?.length ||
        operation.parameters.some(({ required, supplied }) => required && !supplied)
      )
        continue;
      try {
        await lookUp(
          step,
          service.name,
          { operation: routeKey(route), bind: {} },
          { purpose: "key_check", base: NO_INPUT },
        );
        return "accepted";
      } catch (error) {
        return error instanceof Failure && error.details.status === 401 ? "refused" : "unconfirmed";
      }
    }
  }
  return "unconfirmed";
}

/** Stores the name of a confined link's tenant, so that a person's many tenants can be listed without a request each. */
export async function nameLinkedTenant(gateway: Gateway, userId: string, key: LinkKey): Promise<void> {
  const tenancy = Object.values(gateway.manifest.config.tenants).find(
    (each) => credentialOf(gateway, each) === key.credential,
  );
  const server = serverOffering(gateway, tenancy?.list[0]?.service);
  const person = key.tenantId !== "" && tenancy && server && (await loadPerson(gateway, userId));
  if (!person) return;
  const step = beginInvocation({ gateway, server, caller: pageCaller(person) });
  // The link works without a name, and the failed look-up has its own audit record.
  const tenant = findTenant(await firstNonEmptyList(step, tenancy, key.tenantId).catch(() => []), key.tenantId);
  if (tenant) await userState(gateway.env, userId).links.describeTenant(key, tenant);
}
