import type { Step } from "../audit/invocation.ts";
import { Failure } from "../base/failure.ts";
import type { Target } from "../catalog/catalog.ts";
import { routeByKey } from "../catalog/format.ts";
import { PART_OF } from "../catalog/places.ts";
import type { LookUp } from "../config/common.ts";
import type { Call, Input, Tenant } from "../policy/call.ts";
import { type Answer, exchange } from "../upstream/exchange.ts";
import { bound, NO_INPUT, requestFor, withPlace } from "./request/from-values.ts";
import { resolveIn } from "./request/resolve.ts";
import { validate } from "./request/validate.ts";
import { checkTenant, placeTenant } from "./tenant/places.ts";
import { checkReplyTenant } from "./tenant/reply.ts";

interface Occasion {
  /** The request that the look-up is about. Its bindings read this. */
  base: Input;
  variables?: Record<string, unknown>;
  tenant?: Tenant;
  /** The reach of the link to use, where no tenant chooses it. */
  link?: string;
}

/** The values that the read cannot do without, and that `base` has under the same name. */
function carriedOver({ operation }: Target, base: Input): Input {
  return operation.parameters
    .filter(({ required }) => required)
    .reduce((input, { name, in: place }) => {
      const value = base[PART_OF[place]][name] ?? base.path[name] ?? (base.body as Input["query"] | undefined)?.[name];
      return value === undefined ? input : withPlace(input, `${PART_OF[place]}.${name}`, value);
    }, NO_INPUT);
}

/**
 * A read that the gateway makes for itself with the caller's credential: membership, the record that a draft would
 * change, a precondition. Configuration chose it, so roles do not apply. It bypasses every cache.
 */
export async function lookUp(
  step: Step,
  serviceName: string,
  { operation, bind }: LookUp,
  occasion: Occasion,
): Promise<{ call: Call; answer: Answer }> {
  const { catalog, manifest } = step.gateway;
  const service = manifest.services[serviceName];
  const route = service && routeByKey(await catalog.table(service), operation);
  if (!service || route?.effect !== "read")
    throw new Failure("not_configured", "A read that this call depends on is not deployed. Tell the gateway's owner.");
  const target = await catalog.target(service, route);
  const { base, variables, tenant, link } = occasion;
  const resolved = await resolveIn(
    step,
    service,
    requestFor(target, bound(carriedOver(target, base), bind, base, variables)),
  );
  const call = validate(step, tenant ? placeTenant(resolved, tenant) : resolved);
  checkTenant(step, call);
  const answer = await exchange(step, call, { fresh: true, link });
  checkReplyTenant(step, call, answer.data);
  return { call, answer };
}
