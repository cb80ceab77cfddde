import { Failure } from "../base/failure.ts";
import type { Call, CallRequest, Tenant } from "./call.ts";
import type { CallContext } from "./context.ts";
import { resolveIn } from "./request/resolve.ts";
import { validate } from "./request/validate.ts";
import { placeTenant } from "./tenant/places.ts";
import { type Answer, exchange } from "./transport/exchange.ts";

/**
 * A read that the gateway makes for itself with the caller's credential: membership, the record that a draft would
 * change, a precondition. Configuration chose it, so roles do not apply. It bypasses every cache.
 */
export async function lookUp(
  context: CallContext,
  request: CallRequest & { service: string },
  tenant?: Tenant,
): Promise<{ call: Call; answer: Answer }> {
  const service = context.gateway.manifest.services[request.service];
  if (!service)
    throw new Failure("not_configured", `The service ${request.service} is not deployed. Tell the gateway's owner.`);
  const resolved = await resolveIn(context, service, request);
  if (resolved.route.effect !== "read") {
    throw new Failure(
      "not_configured",
      `A look-up must be a read, and ${request.method} ${resolved.route.path} is not. Tell the gateway's owner.`,
    );
  }
  const call = validate(tenant ? placeTenant(context, resolved, tenant) : resolved);
  return { call, answer: await exchange(context, call, { fresh: true }) };
}
