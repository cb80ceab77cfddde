import type { RequestContext } from "../../audit/invocation.ts";
import { USER_ID } from "../../auth/identity/people.ts";
import { randomHex, sha256 } from "../../base/bytes.ts";
import { parseJson } from "../../base/json.ts";
import type { CallRequest } from "../../policy/call.ts";
import { userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";

/** What a link is for. It works only as long as the connection that made it does. */
export type LinkTarget =
  { upload: string } | { stored: string } | { request: CallRequest; tenantId?: string | number; name: string };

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

/** A stored file, a chunk at a time. */
export function storedStream({ env }: Gateway, userId: string, handle: string): ReadableStream<Uint8Array> {
  let number = 0;
  return new ReadableStream({
    async pull(controller) {
      const chunk = await userState(env, userId).files.chunk(handle, number++);
      if (chunk) controller.enqueue(new Uint8Array(chunk as ArrayBuffer));
      else controller.close();
    },
  });
}
