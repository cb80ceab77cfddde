import type { RequestContext, Step } from "../audit/invocation.ts";
import { auditRecord } from "../audit/record.ts";
import { OWNER } from "../auth/identity/people.ts";
import { utf8 } from "../base/bytes.ts";
import { Failure } from "../base/failure.ts";
import { routeKey, toolName } from "../catalog/format.ts";
import type { Call } from "../policy/call.ts";
import { recordEvent } from "../state/audit-trail.ts";
import { directory, userState } from "../state/env.ts";
import { type Draft, type DraftMetadata, type DraftSummary, MAX_OPEN_DRAFTS } from "../state/stores/drafts.ts";
import type { DraftContent } from "./content.ts";
import { changesOf, valuesOf } from "./present.ts";
import { fingerprintOf, sight } from "./snapshot.ts";

const DEFAULT_EXPIRY_SECONDS = 86_400;
// A Durable Object's row holds 2 MB.
const MAX_BYTES = 1_900_000;

export const draftsOf = ({ gateway, caller }: RequestContext) => userState(gateway.env, caller.userId).drafts;

export function approvalOf({ gateway, caller }: RequestContext, { id, server, by, expiresAt }: DraftSummary) {
  const via = by === "other" ? {} : { via: caller.sponsorId ? OWNER.provider : caller.provider };
  const url = `${gateway.origin}/approvals/${caller.userId}/${id}?${new URLSearchParams({ server, ...via } as Record<string, string>)}`;
  return { id, url, expiresAt: new Date(expiresAt).toISOString() };
}

export function twinWarning({ twin }: Draft): string[] {
  if (!twin) return [];
  const fate = twin.state === "sent" ? "was sent" : "may have taken effect";
  return [
    `An identical write (draft ${twin.id}) ${fate} at ${new Date(twin.changedAt).toISOString()}. Make sure that the user wants it a second time.`,
  ];
}

export function awaitingApproval(context: RequestContext, draft: Draft, warnings: string[] = []): Failure {
  const approval = approvalOf(context, draft);
  const commit = `call ${toolName(context.server, "commit")} with the id ${draft.id}`;
  const who =
    draft.by === "other"
      ? `someone else with the role ${draft.role}`
      : draft.sponsorId
        ? "the gateway's owner"
        : "the user";
  const waiting = draft.state === "waiting";
  const message = waiting
    ? `Not sent yet. Ask ${who} to review it at ${approval.url} and once it is approved, ${commit}.`
    : `Not sent yet, and already approved: ${commit}.`;
  return new Failure("approval_required", message, {
    approval,
    url: waiting ? approval.url : undefined,
    warnings: [...warnings, ...twinWarning(draft)],
  });
}

function headingOf({ caller, server }: Step, { service, route, settings, tenant }: Call): DraftMetadata {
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
  const { record, ...sighting } = await sight(step, call);
  const content: DraftContent = {
    ...sighting,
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
    heading: headingOf(step, call),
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

/** Stores an admitted write for a person to approve. It always ends in `approval_required`. */
export async function draftWrite(step: Step, call: Call): Promise<never> {
  const wire = await fingerprintOf(step, call);
  const draft =
    (await draftsOf(step).findOpen(wire.fingerprint, step.server.name)) ?? (await createDraft(step, call, wire));
  Object.assign(step.record, { decision: "drafted", approvalId: draft.id });
  throw awaitingApproval(step, draft, call.warnings);
}
