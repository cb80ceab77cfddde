import { Failure } from "../../base/failure.ts";
import type { RuntimeConfig } from "../../catalog/format.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { SignInStatus } from "../../state/stores/sign-in.ts";
import { labelOf } from "../credentials/kinds.ts";
import type { Caller } from "./caller.ts";

const GRACE_MS = 14 * 86_400_000;

/** Whether the person must sign in again. The owner and service identities have no `status`. */
export function hasEnded({ signIn }: RuntimeConfig, status: SignInStatus | undefined): boolean {
  if (!status) return false;
  const tooOld = signIn.maxAge !== undefined && Date.now() - status.signedInAt > signIn.maxAge * 1000;
  return status.ended === true || tooOld;
}

/**
 * For two weeks after a sign-in ends, its clients can still connect and list tools, so that a call can say where to
 * sign in. After that the person is taken to have left, and their tokens are refused outright.
 */
export function isPastGrace({ signIn }: RuntimeConfig, status: SignInStatus | undefined): boolean {
  if (!status) return false;
  const tooOldAt = status.signedInAt + (signIn.maxAge ?? Number.POSITIVE_INFINITY) * 1000;
  return Date.now() > Math.min(status.endedAt ?? tooOldAt, tooOldAt) + GRACE_MS;
}

export function isCheckDue(config: RuntimeConfig, status: SignInStatus): boolean {
  const dueAt = Math.max(status.checkedAt + config.signIn.recheck * 1000, status.retryAt ?? 0);
  return Date.now() >= dueAt && !hasEnded(config, status);
}

/** The page asks for a sign-in because the person has no valid session, and then says that they can go back. */
export function signInRequired({ origin, manifest }: Gateway, { userId, connectionId, provider }: Caller): Failure {
  const query = new URLSearchParams({ user: userId, connection: connectionId, via: provider, done: "sign-in" });
  const url = `${origin}/link/${provider}?${query}`;
  const message = `The user's sign-in through ${labelOf(manifest.config, provider)} has ended. They must sign in again at ${url} and then you can call again. Their drafts are kept.`;
  return new Failure("auth_required", message, { url });
}
