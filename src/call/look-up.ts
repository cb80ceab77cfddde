import type { Step } from "../audit/invocation.ts";
import { runStep } from "../audit/steps.ts";
import { Failure } from "../base/failure.ts";
import type { Target } from "../catalog/catalog.ts";
import { routeByKey } from "../catalog/format.ts";
import { PART_OF } from "../catalog/places.ts";
import type { LookUp } from "../config/common.ts";
import type { AdmittedCall, Input, Tenant } from "../policy/call.ts";
import { operationAction } from "../policy/decide.ts";
import type { Purpose } from "../policy/purposes.ts";
import type { Answer } from "../upstream/answer.ts";
import { exchange } from "../upstream/exchange.ts";
import { admit, authorizeOperation } from "./gate.ts";
import { bound, NO_INPUT, requestFor, withPlace } from "./request/from-values.ts";
import { resolveIn } from "./request/resolve.ts";
import { placeTenant } from "./tenant/fill.ts";
import { checkReplyTenant } from "./tenant/reply.ts";

export interface LookUpOptions {
  purpose: Purpose;
  /** The request that the look-up is about. The look-up's bindings are evaluated on it. */
  base: Input;
  variables?: Record<string, unknown>;
  tenant?: Tenant;
  /** Which of the caller's linked accounts to use, by its tenant, where the call has no tenant to choose it. */
  link?: string;
}

/** The read's required parameters, filled from the values that `base` has under the same names. */
function requiredValues({ operation }: Target, base: Input): Input {
  return operation.parameters
    .filter(({ required }) => required)
    .reduce((input, { name, in: place }) => {
      const value = base[PART_OF[place]][name] ?? base.path[name] ?? (base.body as Input["query"] | undefined)?.[name];
      return value === undefined ? input : withPlace(input, `${PART_OF[place]}.${name}`, value);
    }, NO_INPUT);
}

/** Builds a configured read and passes it through the gate, with its purpose. */
export async function admitLookUp(
  step: Step,
  serviceName: string,
  { operation, bind }: LookUp,
  { purpose, base, variables, tenant }: LookUpOptions,
): Promise<AdmittedCall> {
  const { catalog, manifest } = step.gateway;
  const service = manifest.services[serviceName];
  const route = service && routeByKey(await catalog.table(service), operation);
  if (!service || route?.effect !== "read")
    throw new Failure("not_configured", "A read that this call depends on is not deployed. Tell the gateway's owner.");
  authorizeOperation(step, { ...operationAction(service, route), purpose });
  const target = await catalog.target(service, route);
  const request = requestFor(target, bound(requiredValues(target, base), bind, base, variables));
  const resolved = await resolveIn(step, service, request);
  return admit(step, tenant ? placeTenant(resolved, tenant) : resolved, purpose);
}

/**
 * A read that the gateway makes for itself with the caller's credential: their tenants, the record that a draft would
 * change, a precondition. It is a step with its own audit record, and it bypasses the cache.
 */
export function lookUp(
  parent: Step,
  serviceName: string,
  read: LookUp,
  options: LookUpOptions,
): Promise<{ call: AdmittedCall; answer: Answer }> {
  const { purpose, tenant, link } = options;
  return runStep(parent, "look_up", async (step) => {
    Object.assign(step.record, { purpose, tenant: tenant?.id.toString() });
    const call = await admitLookUp(step, serviceName, read, options);
    const answer = await exchange(step, call, { fresh: true, link });
    checkReplyTenant(step, call, answer.data);
    return { call, answer };
  });
}
