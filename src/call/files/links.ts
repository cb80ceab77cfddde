import type { RequestContext } from "../../audit/invocation.ts";
import { USER_ID } from "../../auth/identity/people.ts";
import { randomHex, sha256 } from "../../base/bytes.ts";
import { parseJson } from "../../base/json.ts";
import type { CallRequest, Tenant } from "../../policy/call.ts";
import { userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";

export type UsedTenant = { tenancy: string; id: Tenant["id"] };

type FileOrigin = { service: string; operation: string; tenant?: Tenant; request?: CallRequest };

/** A file in the user's store. `read` or `write` is the call that returned it, which links of format 1 do not name. */
export interface StoredFileTarget {
  stored: string;
  /** Set on a CSV file: the `rightsHash` that its script ran with, and the tenants that it had used by then. */
  fromScript?: { rights: string; tenants: UsedTenant[] };
  read?: FileOrigin;
  write?: FileOrigin;
}

/** A stored file, or a read that is made again for each download. */
export type DownloadTarget = StoredFileTarget | { request: CallRequest; tenantId?: string | number; name: string };

/** What a link is for. It works only as long as the connection that made it does. */
export type LinkTarget = { upload: string } | DownloadTarget;

export type FileLink = LinkTarget & { connectionId: string; server: string };

const DOWNLOAD_MS = 15 * 60_000;
const UPLOAD_MS = 60 * 60_000;

export const newHandle = (): string => `file_${randomHex(12)}`;

export async function createLink(
  { gateway, caller, server }: RequestContext,
  target: LinkTarget,
): Promise<{ url: string; expiresAt: string }> {
  const key = randomHex(24);
  const expiresAt = Date.now() + ("upload" in target ? UPLOAD_MS : DOWNLOAD_MS);
  const link: FileLink = { ...target, connectionId: caller.connectionId, server: server.name };
  await userState(gateway.env, caller.userId).files.addLink(await sha256(key), JSON.stringify(link), expiresAt);
  return { url: `${gateway.origin}/files/${caller.userId}/${key}`, expiresAt: new Date(expiresAt).toISOString() };
}

export async function openLink({ env }: Gateway, userId: string, key: string): Promise<FileLink | undefined> {
  const known = USER_ID.test(userId) && (await userState(env, userId).loadAccount());
  const text = known && (await userState(env, userId).files.link(await sha256(key)));
  return text ? (parseJson(text) as FileLink) : undefined;
}
