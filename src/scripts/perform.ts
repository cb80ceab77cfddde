// What each of a script's tasks does, inside the invocation that sends its requests.

import { requestsLeft, type Step } from "../audit/invocation.ts";
import { Failure } from "../base/failure.ts";
import { valueAt } from "../base/paths.ts";
import { type FollowedList, followList } from "../call/paging/follow.ts";
import { readList } from "../call/paging/list.ts";
import { loneRowWarnings } from "../call/shape/lone-row.ts";
import { sourceOf } from "../call/shape/source.ts";
import { checkedTenant } from "../call/tenant/checked.ts";
import { loadTenantAccess } from "../call/tenant/membership.ts";
import { routeKey } from "../catalog/format.ts";
import type { Shape } from "../catalog/operation.ts";
import { read } from "../gateway/read.ts";
import type { AdmittedCall } from "../policy/call.ts";
import type { Answer } from "../upstream/answer.ts";
import { admitScriptCall, scriptServices } from "./admit.ts";
import { scriptError } from "./arguments.ts";
import { collectFields } from "./fields.ts";
import { misusedStandIn } from "./stand-ins.ts";
import {
  type PageTask,
  type RequestTask,
  type ScriptContext,
  type Task,
  type TaskReply,
  toPlainFailure,
} from "./task.ts";
import { toGuest } from "./values.ts";
import { prepareStep, refuseMergeOfUnmadeRecord } from "./writes.ts";

// A script holds one task's rows at a time, as text and as objects.
const MAX_LIST_BYTES = 1_000_000;

const forGuest = (data: unknown, shape: Shape | undefined, { id }: ScriptContext) => ({
  value: toGuest(data, id),
  fields: collectFields([data], shape),
});

function operationName({ server }: Step, { service, route }: AdmittedCall): string {
  return server.services.length > 1 ? `${routeKey(route)} of ${service.name}` : routeKey(route);
}

/** A script gets only a reply's data. A note beside it may say that rows are missing, so it is passed on to the agent. */
function unseenWarnings({ route }: AdmittedCall, answers: Pick<Answer, "blocks" | "largeFiles">[]): string[] {
  const blocks = answers.flatMap(({ blocks }) => blocks ?? []);
  const notes = blocks.flatMap((block) => (block.type === "text" ? [block.text] : []));
  const hasFiles = blocks.length > notes.length || answers.some(({ largeFiles }) => largeFiles);
  return [
    ...notes.map((note) => `Beside its data, ${routeKey(route)} said: ${JSON.stringify(note)}`),
    ...(hasFiles ? [`A script does not get a reply's files. Call ${routeKey(route)} directly for them.`] : []),
  ];
}

/** Rows may have moved since a page was cached, so a page that counts towards a list's proof is read afresh. */
async function readPageByHand(step: Step, call: AdmittedCall, open: FollowedList[]) {
  const done = await read(step, call);
  const isStale = done.pages.first.cached && followList(call, done.pages, open);
  return isStale ? read(step, call, { start: {}, pages: 1, fresh: true }) : done;
}

async function readOne(step: Step, call: AdmittedCall, task: RequestTask, script: ScriptContext): Promise<TaskReply> {
  const { data, blocks, warnings, tenant, source, pages } = await readPageByHand(step, call, task.open ?? []);
  step.record.outcome = pages.shortfall ? "partial" : "ok";
  const unseen = unseenWarnings(call, [{ blocks, largeFiles: pages.largeFiles }]);
  return {
    ...forGuest(data, call.operation.reply, script),
    label: `the reply of ${operationName(step, call)}`,
    warnings: [...warnings, ...unseen, ...loneRowWarnings(pages)],
    incomplete: pages.shortfall && `${pages.shortfall}${pages.next ? " api.all reads every page." : ""}`,
    followed: followList(call, pages, task.open ?? []),
    tenant,
    source,
  };
}

async function readPages(step: Step, call: AdmittedCall, task: PageTask, script: ScriptContext): Promise<TaskReply> {
  if (call.route.effect !== "read") throw scriptError(`${routeKey(call.route)} is a write, and not a list to read.`);
  const limits = { requests: task.maxRequests, bytes: MAX_LIST_BYTES };
  const { rows, state, failure, warnings, first, answers = [] } = await readList(step, call, task.state, limits);
  step.record.upstreamRequestId = first?.requestId;
  // The rows before a throttled page are kept, and the list goes on from there after the wait.
  if (failure && (failure.type !== "rate_limited" || rows.length === 0)) throw failure;
  if (!state.end && step.requests.length === 0 && requestsLeft(step) <= 0)
    throw new Failure("rate_limited", "This batch has used up its requests.", { retryable: true, retryAfter: 0 });
  const rowShape = valueAt(call.operation.reply, state.rowKeys ?? []) as Shape | undefined;
  return {
    ...forGuest(rows, rowShape, script),
    label: `the rows of ${operationName(step, call)}`,
    warnings: [...call.warnings, ...warnings, ...unseenWarnings(call, answers)],
    tenant: checkedTenant(step, call),
    source: first && sourceOf(call, first.reply, first.data),
    listState: state.end?.proof ? undefined : state,
    throttled: failure && toPlainFailure(failure),
  };
}

async function listTenants(step: Step, serviceName: string | undefined, script: ScriptContext): Promise<TaskReply> {
  const services = scriptServices(step, script, serviceName ?? script.service);
  const [tenancy, ...others] = new Set(services.flatMap((service) => service.tenancy ?? []));
  if (others.length > 0) throw scriptError("these services have different tenants. Call api.tenants({ service }).");
  const tenants = tenancy === undefined ? [] : (await loadTenantAccess(step, tenancy, "stored")).tenants;
  const data = tenants.map(({ id, label }) => ({ id, label: label ?? String(id) }));
  const warnings = tenancy === undefined ? ["api.tenants() is empty, because there are no tenants here."] : [];
  return { ...forGuest(data, undefined, script), label: "api.tenants()", warnings };
}

export async function performTask(
  step: Step,
  task: Exclude<Task, { kind: "names" }>,
  script: ScriptContext,
): Promise<TaskReply> {
  if (task.kind === "tenants") return listTenants(step, task.service, script);
  refuseMergeOfUnmadeRecord(task.request);
  const call = await admitScriptCall(step, task, script);
  if (call.route.effect === "read" && task.request.standIns) throw misusedStandIn("in a read");
  if (task.kind !== "page" && call.route.effect === "write") return prepareStep(step, call, script);
  const reply = await (task.kind === "page" ? readPages(step, call, task, script) : readOne(step, call, task, script));
  const { tenancy } = call.service;
  return { ...reply, usedTenant: tenancy && call.tenant ? { tenancy, id: call.tenant.id } : undefined };
}
