import { sha256 } from "../../base/bytes.ts";
import { probe } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import { canonicalJson, isRecord } from "../../base/json.ts";
import { dropPaths, keepPaths } from "../../base/paths.ts";
import type { LookUp } from "../../config/common.ts";
import { grantsFor } from "../access/grants.ts";
import type { Call } from "../call.ts";
import type { CallContext } from "../context.ts";
import { carriedFiles, replaceFiles } from "../files/upload.ts";
import { lookUp } from "../look-up.ts";
import { narrowToolOf, visibleFields } from "../narrow/output.ts";
import { type Sighting, UNREADABLE } from "./content.ts";
import { unwrapped } from "./present.ts";

const REFUSALS = ["upstream_rejected", "upstream_auth", "schema_validation", "too_large"];

export const lookUpFor = (context: CallContext, call: Call, read: LookUp, variables?: Record<string, unknown>) =>
  lookUp(context, call.service.name, read, { base: call.input, tenant: call.tenant, variables });

/** The files that a call carries, and a hash of exactly what it would send. */
export async function fingerprintOf(context: CallContext, call: Call) {
  const { service, route, operation, path, input, tenant, settings } = call;
  const files = await carriedFiles(context, call);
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

/** The author may be the approver, so the page shows no more than their roles, or their narrow tool, would. */
function shownRecord(context: CallContext, call: Call, reading: Call, record: unknown): unknown {
  const tool = narrowToolOf(context, call);
  const whole = unwrapped(visibleFields(reading, record), call.input.body);
  if (!tool) return grantsFor(context, reading.service, reading.route).length > 0 ? whole : undefined;
  return keepPaths(whole, [
    ...(isRecord(call.input.body) ? Object.keys(call.input.body) : []),
    ...(Array.isArray(tool.output) ? tool.output : []),
  ]);
}

async function sightRecord(
  context: CallContext,
  call: Call,
  read: LookUp,
  before?: Sighting,
): Promise<Sighting & { record?: unknown }> {
  try {
    const { call: reading, answer } = await lookUpFor(context, call, read);
    if (answer.outcome === "empty" || answer.data === undefined) return { recordHash: UNREADABLE };
    const etag = answer.reply.headers.get("etag") ?? "";
    return {
      recordHash: await sha256(canonicalJson(dropPaths(answer.data, call.settings.approval?.ignore ?? []))),
      // A weak tag never satisfies If-Match, and another path's tag says nothing of this one.
      etag: /^"[!#-~]{0,200}"$/.test(etag) && reading.path === call.path ? etag : undefined,
      record: shownRecord(context, call, reading, answer.data),
    };
  } catch (error) {
    if (!(error instanceof Failure && REFUSALS.includes(error.type))) throw error;
    // A credential that is refused now says nothing about a record that it could read before.
    if (error.type === "upstream_auth" && before && before.recordHash !== UNREADABLE) throw error;
    return { recordHash: UNREADABLE };
  }
}

/** Reads the record that a write would change, and its precondition, past every cache. */
export async function sight(
  context: CallContext,
  call: Call,
  before?: Sighting,
): Promise<Sighting & { record?: unknown }> {
  const { record, precondition } = call.settings.approval ?? {};
  const sighting = record ? await sightRecord(context, call, record, before) : {};
  if (!precondition) return sighting;
  const value = probe(precondition.value, (await lookUpFor(context, call, precondition)).answer.data);
  // Nothing would equal nothing at commit, and the guard would be off unnoticed.
  if (value === null)
    throw new Failure(
      "upstream_failure",
      "Nothing was sent: the value that this write depends on is not in the upstream's reply. Tell the gateway's owner.",
    );
  return { ...sighting, precondition: { label: precondition.label ?? precondition.value, value } };
}
