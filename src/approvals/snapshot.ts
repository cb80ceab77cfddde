import type { Step } from "../audit/invocation.ts";
import { sha256 } from "../base/bytes.ts";
import { evaluateOrNull } from "../base/expression.ts";
import { Failure } from "../base/failure.ts";
import { canonicalJson, isRecord } from "../base/json.ts";
import { dropPaths, keepPaths } from "../base/paths.ts";
import { lookUp } from "../call/look-up.ts";
import { narrowToolOf, visibleFields } from "../call/shape/visible.ts";
import type { LookUp } from "../config/common.ts";
import type { Call } from "../policy/call.ts";
import { callAction, decide } from "../policy/decide.ts";
import { carriedFiles, replaceFiles } from "../upstream/files/content.ts";
import { type Snapshot, UNREADABLE } from "./content.ts";
import { unwrapped } from "./present.ts";

const REFUSALS = ["forbidden", "upstream_rejected", "upstream_auth", "schema_validation", "too_large"];

export const lookUpFor = (step: Step, call: Call, read: LookUp, variables?: Record<string, unknown>) =>
  lookUp(step, call.service.name, read, { purpose: "comparison", base: call.input, tenant: call.tenant, variables });

/** The files that a call carries, and a hash of exactly what it would send. */
export async function fingerprintOf(step: Step, call: Call) {
  const { service, route, operation, path, input, tenant, settings } = call;
  const files = await carriedFiles(step, call);
  const body = replaceFiles(input.body, (file) => ({ ...files.get(file), handle: undefined }));
  const wire = [
    service.name,
    operation.baseUrl ?? service.baseUrl,
    route.method,
    path,
    settings.headers,
    operation.body?.mediaType,
  ];
  return { files, body, fingerprint: await sha256(canonicalJson([wire, { ...input, body }, String(tenant?.id)])) };
}

/** The author may be the approver, so a page shows only what the author could read through a tool. */
const mayDisplay = (step: Step, reading: Call) => decide(step, callAction(reading, "display")).allowed;

/** What the page may show of a record. Of a narrow tool's record, that is the fields which the tool writes or returns. */
function shownRecord(step: Step, call: Call, reading: Call, record: unknown): unknown {
  const tool = narrowToolOf(step, call);
  const whole = unwrapped(visibleFields(reading, record), call.input.body);
  if (!tool) return mayDisplay(step, reading) ? whole : undefined;
  return keepPaths(whole, [
    ...(isRecord(call.input.body) ? Object.keys(call.input.body) : []),
    ...(Array.isArray(tool.output) ? tool.output : []),
  ]);
}

async function fetchCurrentRecord(
  step: Step,
  call: Call,
  read: LookUp,
  before?: Snapshot,
): Promise<Snapshot & { record?: unknown }> {
  try {
    const { call: reading, answer } = await lookUpFor(step, call, read);
    if (answer.outcome === "empty" || answer.data === undefined) return { recordHash: UNREADABLE };
    const etag = answer.reply.headers.get("etag") ?? "";
    return {
      recordHash: await sha256(canonicalJson(dropPaths(answer.data, call.settings.approval?.ignore ?? []))),
      // A weak tag never satisfies If-Match, and another path's tag says nothing of this one.
      etag: /^"[!#-~]{0,200}"$/.test(etag) && reading.path === call.path ? etag : undefined,
      record: shownRecord(step, call, reading, answer.data),
    };
  } catch (error) {
    if (!(error instanceof Failure && REFUSALS.includes(error.type))) throw error;
    // A credential that is refused now says nothing about a record that it could read before.
    if ((error.type === "upstream_auth" || error.type === "forbidden") && before && before.recordHash !== UNREADABLE)
      throw error;
    return { recordHash: UNREADABLE };
  }
}

/** Reads the record that a write would change, and its precondition, past every cache. */
export async function takeSnapshot(
  step: Step,
  call: Call,
  before?: Snapshot,
): Promise<Snapshot & { record?: unknown }> {
  const { record, precondition } = call.settings.approval ?? {};
  const snapshot = record ? await fetchCurrentRecord(step, call, record, before) : {};
  if (!precondition) return snapshot;
  const { call: reading, answer } = await lookUpFor(step, call, precondition);
  const value = evaluateOrNull(precondition.value, answer.data);
  // Reject null: it would always match at commit, so the guard would be off without anyone noticing.
  if (value === null)
    throw new Failure(
      "upstream_failure",
      "Nothing was sent: the value that this write depends on is not in the upstream's reply. Tell the gateway's owner.",
    );
  const hidden = call.request.narrow || mayDisplay(step, reading) ? undefined : true;
  return { ...snapshot, precondition: { label: precondition.label ?? precondition.value, value, hidden } };
}
