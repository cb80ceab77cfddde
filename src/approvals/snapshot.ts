import type { Step } from "../audit/invocation.ts";
import { sha256 } from "../base/bytes.ts";
import { Mistakes } from "../base/expression/mistakes.ts";
import { evaluateOrNull } from "../base/expression.ts";
import { Failure, type FailureType } from "../base/failure.ts";
import { canonicalJson, isRecord } from "../base/json.ts";
import { dropPaths, keepPaths } from "../base/paths.ts";
import { lookUp, lookUpRequest } from "../call/look-up.ts";
import { declaredFields } from "../call/merge/merge-values.ts";
import { isErrorInPlaceOfRecord, isTextInPlaceOfJson } from "../call/paging/reported-error.ts";
import { isOnlyFirstPage, lacksData } from "../call/paging/sole-reply.ts";
import { unwrapRecord } from "../call/shape/record.ts";
import { narrowToolOf, visibleFields } from "../call/shape/visible.ts";
import type { LookUp } from "../config/common.ts";
import type { Call, RecordRead } from "../policy/call.ts";
import { callAction, decide } from "../policy/decide.ts";
import { type Snapshot, UNREADABLE } from "./content.ts";

/** Failures that mean "there is no record to show". Any other is an outage, and stops the write. */
const REFUSALS: FailureType[] = ["forbidden", "upstream_rejected", "upstream_auth", "schema_validation", "too_large"];

const OVER_ALL_ROWS = /\b(sum|avg|length|min|max|sort)(_by)?\(|\[-\d/;

/** The reads that must give the same answer when a write is sent as when it was drafted. */
export interface Watched {
  record?: LookUp;
  precondition?: LookUp & { value: string; label?: string };
}

const optionsFor = (call: Call, variables?: Record<string, unknown>) =>
  ({ purpose: "comparison", base: call.input, tenant: call.tenant, variables }) as const;

export const lookUpFor = (step: Step, call: Call, read: LookUp, variables?: Record<string, unknown>) =>
  lookUp(step, call.service.name, read, optionsFor(call, variables));

/** A short hash of the request that a look-up would make, or nothing where that needs an earlier step's reply. */
async function watchKey(step: Step, call: Call, read: LookUp): Promise<string | undefined> {
  const request = await lookUpRequest(step, call.service.name, read, optionsFor(call)).catch((error) => {
    if (!(error instanceof Failure)) throw error;
    // The look-up itself will report this.
    return call.path;
  });
  const text = canonicalJson([request, call.tenant?.id.toString()]);
  const needsReply = Object.keys(call.request.standIns ?? {}).some((standIn) => text.includes(standIn));
  return needsReply ? undefined : (await sha256(text)).slice(0, 16);
}

/**
 * The reads to watch for a new draft, with a key for each. A read about a record that an earlier step of the same plan
 * will make is left out, because that record has no past to compare with.
 */
export async function readsToWatch(step: Step, call: Call): Promise<{ watched: Watched; keys: string[] }> {
  const { record, precondition } = call.settings.approval ?? {};
  const recordKey = record ? await watchKey(step, call, record) : undefined;
  const preconditionKey = precondition && (await watchKey(step, call, precondition));
  return {
    watched: {
      record: record && recordKey ? record : undefined,
      precondition: preconditionKey ? precondition : undefined,
    },
    keys: [...new Set([recordKey, preconditionKey].filter((key) => key !== undefined))],
  };
}

/** The author may be the approver, so a page shows only what the author could read through a tool. */
const mayDisplay = (step: Step, reading: Call) =>
  decide(step, { ...callAction(reading, "display"), narrowKey: undefined }).allowed;

/** What a page may show of a record. Of a narrow tool's record, that is the fields which the tool writes or returns. */
function shownRecord(step: Step, call: Call, { reading, data }: RecordRead): unknown {
  const tool = narrowToolOf(step, call);
  const written = isRecord(call.input.body) ? Object.keys(call.input.body) : undefined;
  const record = unwrapRecord(visibleFields(reading, data), written);
  if (call.request.narrow?.isScript && !mayDisplay(step, reading)) return keepPaths(record, written ?? []);
  if (!tool) return mayDisplay(step, reading) ? record : undefined;
  return keepPaths(record, [...(written ?? []), ...(Array.isArray(tool.output) ? tool.output : [])]);
}

/** A record such as a maintenance notice reads like an error, but the write takes each of its fields. */
function hasOnlyWritableFields({ operation, schemas }: Call, data: unknown): boolean {
  const fields = declaredFields(operation.body?.schema, schemas);
  return isRecord(data) && Object.keys(data).every((name) => fields.includes(name));
}

async function readRecord(step: Step, call: Call, read: LookUp, wasReadable: boolean): Promise<RecordRead | undefined> {
  const { call: reading, answer } = await lookUpFor(step, call, read);
  if (answer.outcome === "empty" || answer.data === undefined) return undefined;
  const isError = isErrorInPlaceOfRecord(answer) && !hasOnlyWritableFields(call, answer.data);
  if (isError || isTextInPlaceOfJson(reading, answer)) {
    // At first this may mean "not found". Later it says nothing of whether the record has changed.
    if (!wasReadable) return undefined;
    throw new Failure(
      "upstream_failure",
      "Nothing was sent: the read of the record gave an error, so it could not be checked for changes. Try again later.",
      { retryable: true },
    );
  }
  return { reading, data: answer.data, etag: answer.reply.headers.get("etag") };
}

/** The tag to send as `If-Match`. A weak tag never satisfies that, and another path's tag says nothing of this one. */
export function usableEtag(call: Call, { reading, etag }: RecordRead): string | undefined {
  return etag && /^"[!#-~]{0,200}"$/.test(etag) && reading.path === call.path ? etag : undefined;
}

async function fetchCurrentRecord(step: Step, call: Call, read: LookUp, before?: Snapshot): Promise<Snapshot> {
  const wasReadable = before !== undefined && before.recordHash !== UNREADABLE;
  try {
    // A merge has just read the record, and was built on exactly that reply.
    const current = call.merge?.current ?? (await readRecord(step, call, read, wasReadable));
    if (!current) return { recordHash: UNREADABLE };
    return {
      recordHash: await sha256(canonicalJson(dropPaths(current.data, call.settings.approval?.ignore ?? []))),
      record: shownRecord(step, call, current),
      etag: usableEtag(call, current),
    };
  } catch (error) {
    if (!(error instanceof Failure && REFUSALS.includes(error.type))) throw error;
    // If the record could be read before, report the lost rights as an error, and not as a change of the record.
    const lostRights = error.type === "upstream_auth" || error.type === "forbidden";
    if (lostRights && wasReadable) throw error;
    return { recordHash: UNREADABLE };
  }
}

/** An expression that gathers several fields gives a null for each one that the reply lacks, and for each that is null. */
function findsNothing(value: unknown, mistakes: Mistakes): boolean {
  if (value === null) return true;
  const parts = isRecord(value) || Array.isArray(value) ? Object.values(value) : [];
  return parts.length > 0 && parts.every((part) => part === null) && mistakes.list().length > 0;
}

async function fetchPrecondition(step: Step, call: Call, precondition: NonNullable<Watched["precondition"]>) {
  const { call: reading, answer } = await lookUpFor(step, call, precondition);
  // An error would match the same error at commit.
  if (lacksData(reading, answer))
    throw new Failure(
      "upstream_failure",
      "Nothing was sent: the read that this write depends on gave an error or no data. Try again later.",
      { retryable: true },
    );
  const mistakes = new Mistakes(answer.data);
  const value = evaluateOrNull(precondition.value, answer.data, {}, mistakes);
  // Reject null: it would always match at commit, so the guard would be off without anyone noticing.
  if (findsNothing(value, mistakes))
    throw new Failure(
      "upstream_failure",
      "Nothing was sent: the value that this write depends on is not in the upstream's reply. Tell the gateway's owner.",
    );
  // One row's value, or a total that the upstream states, is right on any page.
  if ((Array.isArray(value) || OVER_ALL_ROWS.test(precondition.value)) && isOnlyFirstPage(reading, answer))
    throw new Failure(
      "upstream_failure",
      "Nothing was sent: the value that this write depends on would cover only the first page of a list. The gateway's owner can narrow that read, or raise its page size, with `bind`.",
    );
  const visibleValue = evaluateOrNull(precondition.value, visibleFields(reading, answer.data));
  const isWithheld = canonicalJson(visibleValue) !== canonicalJson(value);
  const hidden = !isWithheld && (call.request.narrow || mayDisplay(step, reading)) ? undefined : (true as const);
  // This is no refusal, because an upstream may leave a field out until it has a value, as in `closed_at != null`.
  const lacksField = mistakes.readsMissingField() || undefined;
  return { label: precondition.label ?? precondition.value, value, hidden, lacksField };
}

/** Reads the record that a write would change, and its precondition, past every cache. */
export async function takeSnapshot(step: Step, call: Call, watched: Watched, before?: Snapshot): Promise<Snapshot> {
  return {
    ...(watched.record && (await fetchCurrentRecord(step, call, watched.record, before))),
    precondition: watched.precondition && (await fetchPrecondition(step, call, watched.precondition)),
  };
}
