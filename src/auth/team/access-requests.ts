import { recordEvent } from "../../state/audit-trail.ts";
import { directory } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import { notify } from "../../state/notify.ts";
import { enrol, OWNER } from "../identity/people.ts";
import { recordChange } from "./change.ts";

export const MAX_NOTE_LENGTH = 300;

/** Files a request for the owner, unless this person has one already or too many are waiting. */
export async function requestAccess(gateway: Gateway, { line, name }: { line: string; name: string }, note: string) {
  const request = { line, name, note: note.trim().slice(0, MAX_NOTE_LENGTH) };
  const result = await directory(gateway.env).accessRequests.add(request);
  if (result !== "added") return result;
  // Someone who is not admitted has no object of their own, so the owner's keeps the record.
  const { userId } = await enrol(gateway, OWNER);
  await recordEvent(gateway, { event: "access_requested", userId, user: name, subject: line });
  // The text names nobody, because a stranger chooses their own name and note.
  await notify(gateway, "access requests", `Someone has asked for access to the gateway: ${gateway.origin}/people`);
  return result;
}

export async function declineRequest(gateway: Gateway, line: string): Promise<boolean> {
  const declined = await directory(gateway.env).accessRequests.decline(line);
  if (declined) await recordChange(gateway, { event: "access_declined", subject: line });
  return declined;
}
