import { Failure } from "../../base/failure.ts";
import { directory } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { Caller } from "../identity/caller.ts";
import { isAdmitted, rolesOf } from "../identity/people.ts";
import { forgetUser } from "../recent.ts";

export class WritesPaused extends Failure {}

const PAUSED = "Nothing was sent: the gateway's owner has paused writes to";

/** A stored failure keeps its message and not its class. */
export const isPauseMessage = (message: string): boolean => message.startsWith(PAUSED);

/**
 * Refuses a write while its service is paused, or if the caller has lost their admission or a role since they were
 * loaded. It asks the directory every time, so the owner's changes apply at once. Call it just before a write is sent.
 */
export async function checkWrite(
  { env, manifest: { config } }: Gateway,
  caller: Caller,
  service: string,
): Promise<void> {
  const { userId, name, provider, subject, email, groups, sponsorId } = caller;
  const profile = { name, provider, subject, email, groups, sponsorId, claims: {} };
  const { paused, admission, deleted } = await directory(env).checkWrite(userId, profile, service);
  if (deleted || !isAdmitted(config, profile, admission)) {
    forgetUser(userId);
    throw new Failure("forbidden", "Nothing was sent: you no longer have access to this gateway. Ask its owner.");
  }
  const held = [...rolesOf(config, profile, admission), ...(caller.tokenRoles ?? [])];
  if (caller.roles.some((role) => !held.includes(role))) {
    forgetUser(userId);
    const message = "Nothing was sent: one of your roles has just been removed. Call again to use those that remain.";
    throw new Failure("forbidden", message, { retryable: true });
  }
  if (paused) {
    const message = `${PAUSED} ${service}. Reads still work, and drafts keep their approval. Tell the user, and try again once the owner has resumed writes.`;
    throw new WritesPaused("forbidden", message);
  }
}
