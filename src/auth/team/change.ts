import { recordEvent } from "../../state/audit-trail.ts";
import type { Gateway } from "../../state/gateway.ts";
import { enrol, OWNER } from "../identity/people.ts";
import { forgetUser } from "../recent.ts";

/** Why one of the owner's changes was refused. The command line and the page each put it into words. */
export type ChangeRefusal =
  | { reason: "bad_line" | "not_one_person" | "unknown_person" | "not_added" | "in_configuration"; name: string }
  | { reason: "owner" | "not_suspended" | "all_paused"; name: string }
  | {
      reason: "unknown_role" | "unknown_provider" | "no_addresses" | "unknown_service" | "role_not_given";
      name: string;
      known: string[];
    };

export class RefusedChange extends Error {
  readonly refusal: ChangeRefusal;

  constructor(refusal: ChangeRefusal) {
    super(refusal.reason);
    this.refusal = refusal;
  }
}

/** Records a change in the owner's audit trail, and drops what this isolate has cached of those whom it affects. */
export async function recordChange(
  gateway: Gateway,
  record: { event: string; subject?: string; service?: string; fields?: Record<string, string> },
  affected: string[] = [],
): Promise<void> {
  for (const userId of affected) forgetUser(userId);
  const { userId } = await enrol(gateway, OWNER);
  await recordEvent(gateway, { userId, user: OWNER.name, ...record });
}
