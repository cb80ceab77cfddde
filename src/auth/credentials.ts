import type { ServiceEntry } from "../catalog/format.ts";
import type { Gateway } from "../state/gateway.ts";
import type { Caller } from "./caller.ts";

/** What makes one request authenticated. */
export interface Attachment {
  headers: Record<string, string>;
  query: Record<string, string>;
  cookies: Record<string, string>;
  /** Every secret value in it, to be removed from whatever comes back. */
  secrets: string[];
  /** Names the account behind it and holds no secret: replies may be shared only within one. */
  account: string;
  perUser: boolean;
  /** After the upstream refused this one. Throws `auth_required` where the link is gone. */
  refresh?(): Promise<Attachment>;
}

/** Throws `auth_required` or `not_configured`. `tenantId` chooses among links that are confined to one tenant. */
export async function attachmentFor(
  _gateway: Gateway,
  _caller: Caller,
  _service: ServiceEntry,
  _tenantId?: string,
): Promise<Attachment> {
  return { headers: {}, query: {}, cookies: {}, secrets: [], account: "none", perUser: false };
}

/** The tenants that this connection's links for a credential are confined to; undefined where they are not confined. */
export async function confinementOf(
  _gateway: Gateway,
  _caller: Caller,
  _credential: string,
): Promise<string[] | undefined> {
  return undefined;
}
