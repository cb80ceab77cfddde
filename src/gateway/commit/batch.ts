// Sends approved drafts and plans for as long as one invocation's budget lasts. It runs inside the user's outbox.
import { loadDrafts } from "../../approvals/review.ts";
import { draftsOf, plansOf } from "../../approvals/save.ts";
import { parseResult, serializeFailure } from "../../approvals/stored-result.ts";
import { beginInvocation, type Invocation, requestsLeft, type Step } from "../../audit/invocation.ts";
import { asFailure, runStep } from "../../audit/steps.ts";
import { loadCaller } from "../../auth/identity/people.ts";
import { Failure } from "../../base/failure.ts";
import type { Gateway } from "../../state/gateway.ts";
import { blocksLaterSteps, type StepStatus } from "../../state/stores/drafts/plans.ts";
import type { Draft, DraftState } from "../../state/stores/drafts/types.ts";
import type { SendJob, SendReport } from "../../state/stores/outbox.ts";
import { type SendDraftOptions, sendDraft } from "./send-draft.ts";
import { describeDraft } from "./stored.ts";

/**
 * The most upstream requests that one write can need: the author's and the approver's lists of tenants, two reads of
 * its record, its precondition, the `settle` look-up, the write itself and one retry.
 */
export const REQUESTS_PER_WRITE = 8;
// Each write makes about a dozen calls to Durable Objects, of the 1,000 that an invocation may make.
const MAX_WRITES_PER_BATCH = 40;
const DEFAULT_RETRY_MS = 2000;

interface Batch {
  /** No write starts after this time, in epoch milliseconds. */
  until: number;
  writesLeft: number;
  /** The tenants whose membership the upstream has confirmed during this batch, by connection and approver. */
  confirmedTenants: Set<string>;
}

const hasRoom = (step: Step, { until, writesLeft }: Batch) =>
  writesLeft > 0 && Date.now() < until && requestsLeft(step) >= REQUESTS_PER_WRITE;

/** Tries one draft or step under its own audit record, and returns its state afterwards with any failure. */
async function tryWrite(parent: Step, batch: Batch, draft: Draft, options: SendDraftOptions) {
  batch.writesLeft--;
  const tenantKey = [parent.caller.connectionId, draft.decision?.userId, draft.service, draft.tenant?.id].join(" ");
  const freshness = batch.confirmedTenants.has(tenantKey) ? "recent" : "upstream";
  try {
    await runStep(parent, "draft_committed", async (step) => {
      describeDraft(step, draft);
      const outcome = await sendDraft(step, draft, { ...options, freshness });
      if (outcome.status === "failed") throw outcome.failure;
    });
    batch.confirmedTenants.add(tenantKey);
    return { state: "sent" as DraftState };
  } catch (error) {
    const state = (await draftsOf(parent).get(draft.id))?.state ?? draft.state;
    return { state, failure: asFailure(error, parent) };
  }
}

function stoppedBy(id: string, failure: Failure): SendReport {
  const { retryable, retryAfter } = failure.details;
  const retryInMs = retryable ? Math.max(DEFAULT_RETRY_MS, (retryAfter ?? 0) * 1000) : undefined;
  return { id, stop: { failure: serializeFailure(failure), retryInMs } };
}

/** The replies to the earlier steps that a plan's step takes values from, by step number. */
async function repliesFor({ gateway, caller }: Step, earlier: StepStatus[]): Promise<Map<number, unknown>> {
  const drafts = await loadDrafts(
    gateway,
    caller.userId,
    earlier.map(({ id }) => id),
  );
  return new Map(
    drafts.map(({ step, result }) => {
      const reply = result === undefined ? undefined : parseResult(result);
      return [step?.number ?? 0, reply instanceof Failure ? undefined : reply?.data];
    }),
  );
}

/** Whether a later step has been tried, so that this one can no longer be sent in its order. */
const wasLaterStepTried = (steps: StepStatus[], { number }: StepStatus) =>
  steps.slice(number).some(({ state }) => state === "sent" || blocksLaterSteps(state));

/**
 * Sends a plan's steps in order. It skips a step whose dependencies were not sent, and tries to settle an unknown
 * outcome.
 */
async function sendPlan(parent: Step, batch: Batch, { id, skipFailed }: SendJob): Promise<SendReport> {
  const steps = await plansOf(parent).steps(id);
  for (const current of steps) {
    const isUnsent = current.state === "approved";
    const isSettleable = current.state === "outcome_unknown" && !(skipFailed && wasLaterStepTried(steps, current));
    if (isUnsent || isSettleable) {
      if (!hasRoom(parent, batch)) return { id, more: true };
      const earlier = (current.dependsOn ?? []).flatMap((number) => steps[number - 1] ?? []);
      if (isUnsent && earlier.some(({ state }) => state !== "sent")) {
        batch.writesLeft--;
        await draftsOf(parent).move(current.id, ["approved"], "skipped");
        current.state = "skipped";
        continue;
      }
      const draft = (await draftsOf(parent).get(current.id)) as Draft;
      // The plan may have been rejected or have expired since this batch began.
      if (draft.state !== current.state) return { id, more: true };
      const replies = await repliesFor(parent, earlier);
      const { state, failure } = await tryWrite(parent, batch, draft, { replies, skipFailed });
      current.state = state;
      if (failure && (state === "approved" || state === "sending")) return stoppedBy(id, failure);
      // An upstream that has stopped answering must not turn every remaining step into an unknown outcome.
      if (isUnsent && state === "outcome_unknown") return { id };
    }
    if (current.state === "sending" || (blocksLaterSteps(current.state) && !skipFailed)) return { id };
  }
  return { id };
}

async function sendJob(step: Step, batch: Batch, job: SendJob): Promise<SendReport> {
  const draft = await draftsOf(step).get(job.id);
  if (draft?.plan) return sendPlan(step, batch, job);
  if (draft?.state !== "approved" || draft.step) return { id: job.id };
  const { state, failure } = await tryWrite(step, batch, draft, {});
  return failure && state === "approved" ? stoppedBy(job.id, failure) : { id: job.id };
}

/**
 * The audit step under which a job runs, as the connection that the job names. Undefined if that connection or its
 * server is gone. All jobs of a batch share one invocation.
 */
async function stepFor(gateway: Gateway, job: SendJob, invocation: Invocation | undefined): Promise<Step | undefined> {
  const caller = await loadCaller(gateway, job.userId, job.connectionId);
  const server = gateway.manifest.servers[job.server];
  if (!caller || !server) return undefined;
  const step = beginInvocation({ gateway, caller, server });
  return { ...step, invocation: invocation ?? step.invocation, record: { tool: job.tool, toolUseId: job.toolUseId } };
}

/** Sends the jobs in order until the budget or the time runs out, and reports on each job that it tried. */
export async function sendBatch(
  openGateway: (origin: string) => Gateway,
  jobs: SendJob[],
  until: number,
): Promise<SendReport[]> {
  const batch: Batch = { until, writesLeft: MAX_WRITES_PER_BATCH, confirmedTenants: new Set() };
  const reports: SendReport[] = [];
  let invocation: Invocation | undefined;
  for (const job of jobs) {
    const step = await stepFor(openGateway(job.origin), job, invocation);
    if (!step) {
      const failure = new Failure("forbidden", "Nothing more was sent: the connection that made this has ended.");
      reports.push(stoppedBy(job.id, failure));
      continue;
    }
    invocation = step.invocation;
    if (!hasRoom(step, batch)) break;
    const report = await sendJob(step, batch, job).catch((error) => stoppedBy(job.id, asFailure(error, step)));
    reports.push(report);
    if (report.more) break;
  }
  return reports;
}
