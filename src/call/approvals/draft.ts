import { OWNER } from "../../auth/people.ts";
import { utf8 } from "../../base/bytes.ts";
import { Failure } from "../../base/failure.ts";
import { routeKey, toolName } from "../../catalog/format.ts";
import { recordEvent } from "../../state/audit-trail.ts";
import { type Draft, type DraftSummary, type Heading, MOST_OPEN_DRAFTS } from "../../state/drafts.ts";
import { directory, userState } from "../../state/env.ts";
import type { Call } from "../call.ts";
import type { CallContext, Session } from "../context.ts";
import { auditRecord } from "../record/audit.ts";
import type { DraftContent } from "./content.ts";
import { changesOf, valuesOf } from "./present.ts";
import { fingerprintOf, sight } from "./sight.ts";

const DEFAULT_EXPIRY_SECONDS = 86_400;
// A Durable Object's row holds 2 MB.
const MOST_BYTES = 1_900_000;

export const draftsOf = ({ gateway, caller }: Session) => userState(gateway.env, caller.userId).drafts;

export function approvalOf({ gateway, caller }: Session, { id, server, by, expiresAt }: DraftSummary) {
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

export function awaitingApproval(session: Session, draft: Draft, warnings: string[] = []): Failure {
  const approval = approvalOf(session, draft);
  const commit = `call ${toolName(session.server, "commit")} with the id ${draft.id}`;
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

function headingOf({ caller, server }: CallContext, { service, route, settings, tenant }: Call): Heading {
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
  context: CallContext,
  call: Call,
  { files, body, fingerprint }: Awaited<ReturnType<typeof fingerprintOf>>,
): Promise<Draft> {
  const { gateway, caller } = context;
  const { approval = {} } = call.settings;
  const { record, ...sighting } = await sight(context, call);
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
  if (utf8(text).length > MOST_BYTES)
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
  const draft = await draftsOf(context).create({
    id,
    fingerprint,
    expiresAt,
    keepMs,
    heading: headingOf(context, call),
    content: text,
  });
  if (!draft)
    throw new Failure(
      "too_large",
      `Nothing was stored: you have ${MOST_OPEN_DRAFTS} open drafts. Have some approved and committed, or rejected, first.`,
    );
  if (draft.id === id) await recordEvent(gateway, { ...auditRecord(context, "draft_created"), approvalId: id });
  return draft;
}

/** Stores an admitted write for a person to approve. It always ends in `approval_required`. */
export async function draftWrite(context: CallContext, call: Call): Promise<never> {
  const wire = await fingerprintOf(context, call);
  const draft =
    (await draftsOf(context).findOpen(wire.fingerprint, context.server.name)) ??
    (await createDraft(context, call, wire));
  Object.assign(context.record, { decision: "drafted", approvalId: draft.id });
  throw awaitingApproval(context, draft, call.warnings);
}
