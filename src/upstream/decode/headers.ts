import { parse } from "content-disposition";
import type { Call } from "../../policy/call.ts";
import type { ReplyHeaders } from "./reply-headers.ts";
import { redact } from "./secrets.ts";

const MAX_HEADER_LENGTH = 2000;
/** These describe the transfer, which the gateway has undone. */
const TRANSFER_HEADER = /^(content-(type|length|encoding|disposition)|transfer-encoding|connection|access-control-.*)$/;
/** These may hold a new credential, which an agent must never see. */
const CREDENTIAL_HEADER =
  /cookie|authenticat|authorization|secret|password|jwt|session|api-?key|(^|^x-|(auth|access|subject|refresh|security|id|[cx]srf)-?)token/;

export const dispositionOf = (headers: ReplyHeaders) => parse(headers.get("content-disposition") ?? "");

export const isAttachment = (headers: ReplyHeaders): boolean =>
  headers.has("content-disposition") && dispositionOf(headers).type === "attachment";

/** The lower-case names of the reply headers that a result shows: `Location`, and those that the document declares. */
export function shownHeaderNames({ operation }: Call): string[] {
  const declared = (operation.replyHeaders ?? []).filter(
    (name) => /^[\w-]+$/.test(name) && !TRANSFER_HEADER.test(name) && !CREDENTIAL_HEADER.test(name),
  );
  return ["location", ...declared];
}

/** The values of those headers, without secrets. `keep` and `drop` apply to them by name. */
export function shownHeaders(call: Call, headers: ReplyHeaders, secrets: string[]): Record<string, string> | undefined {
  const { keep, drop = [] } = call.settings;
  const isIn = (paths: string[], name: string) => paths.some((path) => path.replace("**.", "").toLowerCase() === name);
  const entries = shownHeaderNames(call).flatMap((name) => {
    const value = headers.get(name);
    if (value === null || isIn(drop, name) || (keep && !isIn(keep, name))) return [];
    const clean = redact(value, secrets);
    return [[name, clean.length > MAX_HEADER_LENGTH ? `${clean.slice(0, MAX_HEADER_LENGTH)}…` : clean]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
