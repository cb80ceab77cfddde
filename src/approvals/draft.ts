import type { RequestContext, Step } from "../audit/invocation.ts";
import { auditRecord } from "../audit/record.ts";
import { OWNER } from "../auth/identity/people.ts";
import { utf8 } from "../base/bytes.ts";
import { Failure } from "../base/failure.ts";
import { checkedTenant } from "../call/tenant/checked.ts";
import { routeKey } from "../catalog/format.ts";
import type { Call } from "../policy/call.ts";
import { recordEvent } from "../state/audit-trail.ts";
import { directory, userState } from "../state/env.ts";
import { type Draft, type DraftMetadata, type DraftSummary, MAX_OPEN_DRAFTS } from "../state/stores/drafts.ts";
import type { DraftContent } from "./content.ts";
import { changesOf, valuesOf } from "./present.ts";
import { fingerprintOf, takeSnapshot } from "./snapshot.ts";

const DEFAULT_EXPIRY_SECONDS = 86_400;
// A Durable Object's row holds 2 MB.
const MAX_BYTES = 1_900_000;

export const draftsOf = ({ gateway, caller }: RequestContext) => userState(gateway.env, caller.userId).drafts;

export function approvalOf({ gateway, caller }: RequestContext, { id, server, by, expiresAt }: DraftSummary) {
  const via = by === "other" ? {} : { via: caller.sponsorId ? OWNER.provider : caller.provider };
  const url = `${gateway.origin}/approvals/${caller.userId}/${id}?${new URLSearchParams({ server, ...via } as Record<string, string>)}`;
  return { id, url, expiresAt: new Date(expiresAt).toISOString() };
}

export function duplicateWarnings({ duplicate }: Draft): string[] {
  if (!duplicate) return [];
  const fate = duplicate.state === "sent" ? "was sent" : "may have taken effect";
  return [
    `An identical write (draft ${duplicate.id}) ${fate} at ${new Date(duplicate.changedAt).toISOString()}. Make sure that the user wants it a second time.`,
  ];
}

function metadataOf(step: Step, call: Call): DraftMetadata {
  const { caller, server } = step;
  const { service, route, settings, tenant } = call;
  const { by = "author", role } = settings.approval ?? {};
  const { name: author, sponsorId, client, connectionId } = caller;
  return {
    author,
    sponsorId,
    client,
    connectionId,
    server: server.name,
    service: service.name,
    operation: routeKey(route),
    summary: route.summary,
    tenant,
    isTenantUnchecked: tenant && !checkedTenant(step, call) ? true : undefined,
    by,
    role,
  };
}

async function createDraft(
  step: Step,
  call: Call,
  { files, body, fingerprint }: Awaited<ReturnType<typeof fingerprintOf>>,
): Promise<Draft> {
  const { gateway, caller } = step;
  const { approval = {} } = call.settings;
  const { record, ...snapshot } = await takeSnapshot(step, call);
  const content: DraftContent = {
    ...snapshot,
    request: { ...call.request, service: call.service.name },
    fingerprint,
    method: call.route.method,
    path: call.path,
    values: valuesOf(call, files),
    changes: record === undefined ? undefined : changesOf(call, record, body),
    irreversible: approval.irreversible ?? call.route.method === "DELETE",
  };
  const text = JSON.stringify(content);
  if (utf8(text).length > MAX_BYTES)
    throw new Failure(
      "too_large",
      "Nothing was stored: this write is too large to review. Split it, or send its files through an upload link.",
    );
  const id = crypto.randomUUID();
  const expiresAt = Date.now() + (approval.expires ?? DEFAULT_EXPIRY_SECONDS) * 1000;
  const keepMs = gateway.manifest.config.audit.retention * 1000;
  const handles = [...files.values()].flatMap(({ handle }) => handle ?? []);
  if (handles.length > 0)
    await userState(gateway.env, caller.userId).files.pin(id, handles, expiresAt + (approval.replayWithin ?? 0) * 1000);
  if (caller.sponsorId || approval.role)
    await directory(gateway.env).pending.add({
      id,
      author: caller.userId,
      sponsor: caller.sponsorId,
      role: approval.role,
      expiresAt: expiresAt + keepMs,
    });
  const draft = await draftsOf(step).create({
    id,
    fingerprint,
    expiresAt,
    keepMs,
    heading: metadataOf(step, call),
    content: text,
  });
  if (!draft)
    throw new Failure(
      "too_large",
      `Nothing was stored: you have ${MAX_OPEN_DRAFTS} open drafts. Have some approved and committed, or rejected, first.`,
    );
  if (draft.id === id) await recordEvent(gateway, { ...auditRecord(step, "draft_created"), approvalId: id });
  return draft;
}

/** Stores an admitted write for a person to approve. An identical draft that is still open is returned in its place. */
export async function draftWrite(step: Step, call: Call): Promise<{ draft: Draft; warnings: string[] }> {
  const wire = await fingerprintOf(step, call);
  const draft =
    (await draftsOf(step).findOpen(wire.fingerprint, step.server.name)) ?? (await createDraft(step, call, wire));
  Object.assign(step.record, { decision: "drafted", approvalId: draft.id });
  return { draft, warnings: [...call.warnings, ...duplicateWarnings(draft)] };
}
