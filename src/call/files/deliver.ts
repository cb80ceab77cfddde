import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { routeKey } from "../../catalog/format.ts";
import { decodeEscapes } from "../../catalog/match.ts";
import type { Call } from "../../policy/call.ts";
import { userState } from "../../state/env.ts";
import type { Answer } from "../../upstream/answer.ts";
import { redact } from "../../upstream/decode/secrets.ts";
import { sizeOf } from "../shape/cut.ts";
import { createLink, newHandle } from "./links.ts";

/** A content block that follows the envelope in a tool's result. */
export type Block =
  | { type: "image"; data: string; mimeType: string }
  | { type: "resource"; resource: { uri: string; mimeType: string; blob: string } };

const IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
// A Durable Object's row holds 2 MB.
const MAX_LINKED_REQUEST_BYTES = 1_900_000;

function nameOf({ reply, secrets }: Answer): string {
  const disposition = reply.headers.get("content-disposition") ?? "";
  const given =
    /filename\*=[\w-]*'[\w-]*'([^;]+)/i.exec(disposition)?.[1] ?? /filename="?([^";]+)/i.exec(disposition)?.[1];
  return (
    redact(decodeEscapes(given ?? ""), secrets)
      .replace(/.*[/\\]|[\p{C}]/gu, "")
      .slice(0, 200)
      .toWellFormed() || "download"
  );
}

/** Stores the file that a write returned, because a write cannot be made again to fetch it. */
async function keep(step: Step, call: Call, { reply }: Answer, label: { name: string; mediaType: string }) {
  const handle = newHandle();
  const size = reply.bytes.length;
  const { files } = userState(step.gateway.env, step.caller.userId);
  const receipt = await files.receive(handle, new Blob([reply.bytes]).stream(), label, { most: size, exact: size });
  if (typeof receipt === "string")
    throw new Failure("too_large", "There is no room to keep the file that it returned.");
  const { service, route, tenant, request } = call;
  // The link keeps the request so that a role's `arguments` can be checked at each download.
  const isSmall = sizeOf(request) <= MAX_LINKED_REQUEST_BYTES;
  const write = { service: service.name, operation: routeKey(route), tenant, request: isSmall ? request : undefined };
  return createLink(step, { stored: handle, write });
}

/** A file reply as the agent gets it: a description for `data`, with the file inline or behind a link. */
export async function deliverFile(
  step: Step,
  call: Call,
  answer: Answer,
): Promise<{ data: unknown; blocks?: Block[] }> {
  const { bytes, incomplete, headers } = answer.reply;
  const label = { name: nameOf(answer), mediaType: redact(answer.file?.mediaType ?? "", answer.secrets) };
  const { name, mediaType } = label;
  const file = { ...label, size: incomplete ? Number(headers.get("content-length")) || undefined : bytes.length };
  const small = !incomplete && bytes.length <= step.gateway.manifest.config.limits.inlineFileBytes;
  if (small && IMAGES.includes(mediaType))
    return { data: { file }, blocks: [{ type: "image", data: bytes.toBase64(), mimeType: mediaType }] };
  if (small && mediaType === "application/pdf") {
    const resource = { uri: `monban:///${encodeURIComponent(name)}`, mimeType: mediaType, blob: bytes.toBase64() };
    return { data: { file }, blocks: [{ type: "resource", resource }] };
  }
  const request = { ...call.request, service: call.service.name, select: undefined, cursor: undefined };
  const link = await (call.route.effect === "write"
    ? keep(step, call, answer, label)
    : createLink(step, { request, tenantId: call.tenant?.id, name }));
  return { data: { file: { ...file, ...link } } };
}
