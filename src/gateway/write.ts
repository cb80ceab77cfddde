import type { Step } from "../audit/invocation.ts";
import { recordSending } from "../audit/record.ts";
import { checkWrite, WritesPaused } from "../auth/team/check-write.ts";
import { Failure } from "../base/failure.ts";
import { logError } from "../base/log.ts";
import { deliverFile, linkToLargeFiles } from "../call/files/deliver.ts";
import { writeErrorWarnings } from "../call/paging/reported-error.ts";
import { replyDetails } from "../call/shape/reply-details.ts";
import { sourceOf } from "../call/shape/source.ts";
import { narrowOutput, visibleFields } from "../call/shape/visible.ts";
import { writtenRecordId } from "../call/shape/written-id.ts";
import { checkedTenant } from "../call/tenant/checked.ts";
import { checkReplyTenant } from "../call/tenant/reply.ts";
import type { AdmittedCall } from "../policy/call.ts";
import type { Answer } from "../upstream/answer.ts";
import { forgetReplies } from "../upstream/cache.ts";
import { type ExchangeOptions, exchange } from "../upstream/exchange.ts";
import type { WriteDone } from "./outcome.ts";

export interface WriteOptions extends Pick<ExchangeOptions, "headers" | "beforeSend"> {
  /** Replaces the call's own warnings, which the agent has already seen if the call was a draft. */
  warnings?: string[];
  /** The tag of the record as it was just read. It is sent as `If-Match`, unless the agent gave that header. */
  etag?: string;
}

/** Never throws: the write has happened, so trouble with its reply is only a warning. */
async function outcomeOf(step: Step, call: AdmittedCall, answer: Answer, warnings: string[]): Promise<WriteDone> {
  step.record.upstreamRequestId = answer.requestId;
  const outcome: WriteDone = {
    status: "done",
    effect: "write",
    data: undefined,
    select: call.request.select,
    warnings: [...warnings, ...answer.warnings, ...writeErrorWarnings(call, answer)],
    tenant: checkedTenant(step, call),
    source: sourceOf(call, answer.reply, undefined),
  };
  try {
    checkReplyTenant(step, call, answer.data);
    outcome.source = sourceOf(call, answer.reply, answer.data);
    const file = answer.file && (await deliverFile(step, call, answer));
    const visible = file ? file.data : visibleFields(call, answer.data);
    outcome.data = visible === undefined ? undefined : narrowOutput(step, call, visible, answer.data);
    step.record.recordId = writtenRecordId(call, answer, outcome.data);
    outcome.blocks = call.request.narrow ? undefined : (file?.blocks ?? answer.blocks);
    Object.assign(outcome.source, await replyDetails(step, call, answer));
    outcome.source.files = await linkToLargeFiles(step, call, answer.largeFiles);
  } catch (error) {
    if (!(error instanceof Failure)) logError(error, { correlationId: step.invocation.correlationId });
    const cause = error instanceof Failure ? ` ${error.message}` : "";
    outcome.warnings.push(`The write succeeded, but its reply could not be shaped.${cause}`);
  }
  return outcome;
}

/** Sends an admitted write, once. Its audit record is durable before it leaves. */
export async function write(step: Step, call: AdmittedCall, options: WriteOptions = {}): Promise<WriteDone> {
  let mayHaveLeft = false;
  async function beforeSend() {
    await checkWrite(step.gateway, step.caller, call.service.name);
    await forgetReplies(step, call);
    await options.beforeSend?.();
    await recordSending(step);
    mayHaveLeft = true;
  }
  try {
    const hasOwnCondition = Object.keys(call.input.headers).some((name) => name.toLowerCase() === "if-match");
    const headers = { ...options.headers, ...(options.etag && !hasOwnCondition && { "if-match": options.etag }) };
    const answer = await exchange(step, call, { headers, beforeSend });
    return await outcomeOf(step, call, answer, options.warnings ?? call.warnings);
  } catch (error) {
    if (error instanceof WritesPaused) step.record.reason = "paused";
    if (!mayHaveLeft || error instanceof Failure) throw error;
    logError(error, { correlationId: step.invocation.correlationId });
    throw new Failure(
      "outcome_unknown",
      "The gateway failed after sending this write. Check whether it took effect before trying again.",
    );
  } finally {
    // Clear the cache again, because a read that ran beside the write may have stored the old data.
    if (mayHaveLeft) await forgetReplies(step, call).catch(logError);
  }
}
