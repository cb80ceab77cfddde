import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { logError } from "../../base/log.ts";
import { deliverFile } from "../../call/files/deliver.ts";
import { cut, sizeOf } from "../../call/shape/cut.ts";
import { applySelect } from "../../call/shape/select.ts";
import { sourceOf } from "../../call/shape/source.ts";
import { narrowOutput, visibleFields } from "../../call/shape/visible.ts";
import { checkReplyTenant } from "../../call/tenant/reply.ts";
import type { Call } from "../../policy/call.ts";
import type { Answer } from "../../upstream/exchange.ts";
import type { Envelope, Result } from "./envelope.ts";
import { fits } from "./read.ts";

const CUT = "The write succeeded. Its reply was cut to fit; read the record to see all of it.";

/** Never throws: the write has happened, so trouble with its reply is a warning. */
export async function shapeWrite(step: Step, call: Call, answer: Answer): Promise<Result> {
  const { select } = call.request;
  const warnings = [...call.warnings, ...answer.warnings];
  const envelope: Envelope = {
    outcome: "ok",
    data: undefined,
    warnings,
    tenant: call.tenant,
    source: sourceOf(call, answer.reply, undefined),
  };
  step.record.upstreamRequestId = answer.requestId;
  let blocks: Result["blocks"];
  try {
    checkReplyTenant(step, call, answer.data);
    envelope.source = sourceOf(call, answer.reply, answer.data);
    const file = answer.file && (await deliverFile(step, call, answer));
    const reply = file ? file.data : visibleFields(call, answer.data);
    envelope.data = reply === undefined ? undefined : narrowOutput(step, call, reply, answer.data);
    blocks = call.request.narrow ? undefined : file?.blocks;
    const selected = select && envelope.data !== undefined ? applySelect(select, envelope.data) : undefined;
    // Unlike a read, it cannot be run again with a better expression.
    if (selected?.warning) warnings.push(`${selected.warning}. The whole reply is shown.`);
    else if (selected) envelope.data = selected.data;
  } catch (error) {
    if (!(error instanceof Failure)) logError(error, { correlationId: step.correlationId });
    warnings.push(
      `The write succeeded, but its reply could not be shaped. ${error instanceof Failure ? error.message : ""}`.trim(),
    );
  }
  const limit = step.gateway.manifest.config.limits.resultBytes;
  if (!fits(JSON.stringify(envelope), limit)) {
    warnings.push(CUT);
    envelope.data = cut(envelope.data, [], limit - sizeOf({ ...envelope, data: null }))?.value;
  }
  return { envelope: { ...envelope, warnings: warnings.length > 0 ? warnings : undefined }, blocks };
}
