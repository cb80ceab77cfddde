import type { Step } from "../audit/invocation.ts";
import { Failure } from "../base/failure.ts";
import { shownBody } from "../call/merge/shown.ts";
import { sizeOf } from "../call/shape/cut.ts";
import { checkedTenant } from "../call/tenant/checked.ts";
import { routeKey } from "../catalog/format.ts";
import type { AdmittedCall } from "../policy/call.ts";
import { needsApproval } from "../policy/decide.ts";
import type { DraftMetadata } from "../state/stores/drafts/types.ts";
import type { DraftContent } from "./content.ts";
import { destinationOf, fingerprintOf, withFileHashes } from "./fingerprint.ts";
import { markNamedIds, type NameQuery } from "./names/queries.ts";
import { changesOf, valuesOf } from "./present.ts";
import { readsToWatch, takeSnapshot } from "./snapshot.ts";

const DEFAULT_EXPIRY_SECONDS = 86_400;
const MAX_REQUEST_BYTES = 1_900_000;
// The largest stored content, with its labels and the current record. A call to a Durable Object carries at most 32 MB.
const MAX_CONTENT_LENGTH = 9_000_000;

/** A write that is ready to be stored, as a draft or as a step of a plan. It is plain data. */
export interface PreparedWrite {
  fingerprint: string;
  metadata: DraftMetadata;
  content: string;
  expiresInMs: number;
  /** The ids whose names its page should show. */
  nameQueries?: NameQuery[];
  /** The uploads that it carries, and how long after its expiry a replay may still need them. */
  files: { handles: string[]; extraMs: number };
}

function tooLarge(): Failure {
  return new Failure(
    "too_large",
    "Nothing was stored: this write is too large to review. Split it, or send its files through an upload link.",
  );
}

async function metadataOf(step: Step, call: AdmittedCall, watches: string[]): Promise<DraftMetadata> {
  const { name: author, sponsorId, client, connectionId } = step.caller;
  const { by = "author", role } = call.settings.approval ?? {};
  const dependsOn = [...new Set(Object.values(call.request.standIns ?? {}).map(({ step: number }) => number))];
  return {
    author,
    sponsorId,
    client,
    connectionId,
    server: step.server.name,
    service: call.service.name,
    operation: routeKey(call.route),
    summary: call.route.summary,
    tenant: call.tenant,
    isTenantUnchecked: call.tenant && !checkedTenant(step, call) ? true : undefined,
    by,
    role,
    destination: await destinationOf(step, call),
    approvalFree: needsApproval(step, call) ? undefined : true,
    savedScript: call.request.narrow?.isScript && call.request.narrow.key,
    watches: watches.length > 0 ? watches : undefined,
    dependsOn: dependsOn.length > 0 ? dependsOn : undefined,
  };
}

/** Gathers all that the approver will be shown, and all that commit will compare. */
export async function prepareWrite(step: Step, call: AdmittedCall): Promise<PreparedWrite> {
  if (sizeOf(call.request) > MAX_REQUEST_BYTES) throw tooLarge();
  const { service, route, request } = call;
  const { approval = {} } = call.settings;
  const { files, fingerprint } = await fingerprintOf(step, call);
  const isApprovalFree = !needsApproval(step, call);
  // Nobody is shown the record of a write that needs no approval, so it is compared only where a merge rests on it.
  const { watched, keys } = isApprovalFree && !call.merge ? { watched: {}, keys: [] } : await readsToWatch(step, call);
  const snapshot = await takeSnapshot(step, call, watched);
  const shown = { ...call, input: { ...call.input, body: shownBody(call) } };
  const values = valuesOf(shown, files);
  const changes =
    snapshot.record === undefined
      ? undefined
      : changesOf(shown, snapshot.record, withFileHashes(shown.input.body, files));
  const nameQueries = markNamedIds(shown, values, changes);
  const content = JSON.stringify({
    ...snapshot,
    // With `template`, a stand-in's real value cannot lead to another operation.
    request: {
      ...request,
      service: service.name,
      duplicate: undefined,
      template: request.standIns ? route.path : request.template,
    },
    fingerprint,
    method: route.method,
    path: call.path,
    values,
    changes,
    irreversible: approval.irreversible ?? route.method === "DELETE",
    warnings: call.warnings.length > 0 ? call.warnings : undefined,
  } satisfies DraftContent);
  if (content.length > MAX_CONTENT_LENGTH) throw tooLarge();
  return {
    fingerprint,
    metadata: await metadataOf(step, call, keys),
    content,
    nameQueries,
    expiresInMs: (approval.expires ?? DEFAULT_EXPIRY_SECONDS) * 1000,
    files: {
      handles: [...files.values()].flatMap(({ handle }) => handle ?? []),
      extraMs: (approval.replayWithin ?? 0) * 1000,
    },
  };
}
