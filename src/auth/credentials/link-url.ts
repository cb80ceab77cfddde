import type { Gateway } from "../../state/gateway.ts";
import type { Caller } from "../identity/caller.ts";

/** The page for linking an account. It opens only for the person that it names, or their sponsor. */
export function linkUrl({ origin }: Gateway, { userId, connectionId, provider }: Caller, credential: string): string {
  return `${origin}/link/${credential}?${new URLSearchParams({ user: userId, connection: connectionId, via: provider })}`;
}
