import type { Step } from "../audit/invocation.ts";
import { runStep } from "../audit/steps.ts";
import { Failure } from "../base/failure.ts";
import type { Target } from "../catalog/catalog.ts";
import { routeByKey } from "../catalog/format.ts";
import { PART_OF } from "../catalog/places.ts";
import type { LookUp } from "../config/common.ts";
import type { AdmittedCall, CallRequest, Input, Tenant } from "../policy/call.ts";
import { operationAction } from "../policy/decide.ts";
import type { Purpose } from "../policy/purposes.ts";
import type { Answer } from "../upstream/answer.ts";
import { exchange } from "../upstream/exchange.ts";
import { admit, authorizeOperation } from "./gate.ts";
import { NO_INPUT, requestFor, withBindings, withPlace } from "./request/from-values.ts";
import { resolveIn } from "./request/resolve.ts";
import { placeTenant } from "./tenant/fill.ts";
import { checkReplyTenant } from "./tenant/reply.ts";

export interface LookUpOptions {
  purpose: Purpose;
  /** The request that the look-up is about. The look-up's bindings are evaluated on it. */
  base: Input;
  variables?: Record<string, unknown>;
  tenant?: Tenant;
  /** The saved script whose rights the read uses, in place of those of the caller's own tools. */
  narrow?: CallRequest["narrow"];
}

/** The read's required parameters, filled from the values that `base` has under the same names. */
function requiredValues({ operation }: Target, base: Input): Input {
  return operation.parameters
    .filter(({ required }) => required)
    .reduce((input, { name, in: location }) => {
      const value =
        base[PART_OF[location]][name] ?? base.path[name] ?? (base.body as Input["query"] | undefined)?.[name];
      return value === undefined ? input : withPlace(input, `${PART_OF[location]}.${name}`, value);
    }, NO_INPUT);
}

async function targetOf({ gateway }: Step, serviceName: string, { operation }: LookUp): Promise<Target> {
  const service = gateway.manifest.services[serviceName];
  const route = service && routeByKey(await gateway.catalog.table(service), operation);
  if (!service || route?.effect !== "read")
    throw new Failure("not_configured", "A read that this call depends on is not deployed. Tell the gateway's owner.");
  return gateway.catalog.target(service, route);
}

/** The request that a configured read would make. */
export async function lookUpRequest(
  step: Step,
  serviceName: string,
  read: LookUp,
  { base, variables }: LookUpOptions,
): Promise<CallRequest> {
  const target = await targetOf(step, serviceName, read);
  return requestFor(target, withBindings(requiredValues(target, base), read.bind, base, variables));
}

/** Builds a configured read and passes it through the gate, with its purpose. */
export async function admitLookUp(
  step: Step,
  serviceName: string,
  read: LookUp,
  options: LookUpOptions,
): Promise<AdmittedCall> {
  const { purpose, tenant, narrow } = options;
  const { service, route } = await targetOf(step, serviceName, read);
  authorizeOperation(step, { ...operationAction(service, route, narrow?.key), purpose });
  const resolved = await resolveIn(step, service, {
    ...(await lookUpRequest(step, serviceName, read, options)),
    narrow,
  });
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
  const { purpose, tenant } = options;
  return runStep(parent, "look_up", async (step) => {
    Object.assign(step.record, { purpose, tenant: tenant?.id.toString() });
    const call = await admitLookUp(step, serviceName, read, options);
    const answer = await exchange(step, call, { fresh: true });
    checkReplyTenant(step, call, answer.data);
    return { call, answer };
  });
}
