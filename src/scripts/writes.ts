// A script never sends a write. Once it has passed the gate, it is made ready to be a step of the script's plan.

import { prepareWrite } from "../approvals/prepare.ts";
import { describeWrite } from "../audit/describe-call.ts";
import type { Step } from "../audit/invocation.ts";
import { canonicalJson, own, textOf } from "../base/json.ts";
import { routeKey } from "../catalog/format.ts";
import type { AdmittedCall, CallRequest } from "../policy/call.ts";
import { misusedStandIn } from "./stand-ins.ts";
import type { ScriptContext, TaskReply } from "./task.ts";
import { toGuest } from "./values.ts";

/** A merge reads its record while it passes the gate, so this is checked before that. */
export function refuseMergeOfUnmadeRecord({ merge, path, query, standIns = {} }: CallRequest): void {
  const address = JSON.stringify([path, query]);
  if (merge && Object.keys(standIns).some((marker) => address.includes(marker)))
    throw misusedStandIn("to name the record of a `merge`, which is read now");
}

/** In a path, a stand-in must be the whole of a parameter. `order.id + 1` would otherwise become another id. */
function refusePartialPathValues({ input, request: { standIns = {} } }: AdmittedCall): void {
  const markers = Object.keys(standIns);
  for (const text of Object.values(input.path).map(textOf))
    if (!own(standIns, text) && markers.some((marker) => text.includes(marker)))
      throw misusedStandIn("as only a part of a value in the path");
}

export async function prepareStep(step: Step, call: AdmittedCall, script: ScriptContext): Promise<TaskReply> {
  describeWrite(step, call);
  refusePartialPathValues(call);
  const { service, route, operation, settings, tenant, merge } = call;
  const prepared = await prepareWrite(step, call);
  step.record.decision = "drafted";
  const reading = merge?.current.reading;
  return {
    value: toGuest(null, script.id),
    label: `the reply of ${routeKey(route)}`,
    warnings: call.warnings,
    tenant: prepared.metadata.isTenantUnchecked ? undefined : tenant,
    write: {
      prepared,
      tenantKey: tenant && `${service.tenancy} ${tenant.id}`,
      mergedRecord: reading && canonicalJson([service.name, tenant?.id, reading.path, reading.input.query]),
      reply: { shape: operation.reply, keep: settings.keep, drop: settings.drop },
    },
  };
}
