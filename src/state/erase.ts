import type { UpstreamState } from "./objects/upstream.ts";
import type { UserState } from "./objects/user.ts";

/** The objects that hold something of one user. */
export interface UserObjects {
  USERS: DurableObjectNamespace<UserState>;
  UPSTREAMS: DurableObjectNamespace<UpstreamState>;
  SCRIPTS?: DurableObjectNamespace;
}

/** Deletes everything of a user but the audit trail. Their own object goes first, so that nothing new can start. */
export async function eraseUser(env: UserObjects, userId: string): Promise<void> {
  await env.USERS.getByName(userId).erase();
  const scripts = env.SCRIPTS?.getByName(userId) as { erase(): Promise<void> } | undefined;
  await Promise.all([env.UPSTREAMS.getByName(`outbox ${userId}`).outbox.clear(), scripts?.erase()]);
}
