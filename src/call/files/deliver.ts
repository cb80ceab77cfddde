import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { routeKey } from "../../catalog/format.ts";
import { decodeEscapes } from "../../catalog/match.ts";
import type { Call } from "../../policy/call.ts";
import { tenancyOfCall } from "../../policy/tenants.ts";
import { userState } from "../../state/env.ts";
import type { Answer } from "../../upstream/answer.ts";
import type { Block } from "../../upstream/block.ts";
import { dispositionOf } from "../../upstream/decode/headers.ts";
import { redact } from "../../upstream/decode/secrets.ts";
import { sizeOf } from "../shape/cut.ts";
import { createLink, newHandle } from "./links.ts";

const IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
// A Durable Object's row holds 2 MB.
const MAX_LINKED_REQUEST_BYTES = 1_900_000;

export interface FileDescription {
  name: string;
  mediaType: string;
  size?: number;
  url?: string;
  expiresAt?: string;
}

function nameOf({ reply, secrets }: Answer): string {
  // Many servers percent-encode a plain `filename`, and browsers decode it.
  const given = decodeEscapes(dispositionOf(reply.headers).parameters.filename ?? "");
  const withoutFolders = redact(given, secrets).replace(/.*[/\\]|[\p{C}]/gu, "");
  return withoutFolders.slice(0, 200).toWellFormed() || "download";
}

function describeFile(answer: Answer): FileDescription {
  const { bytes, incomplete, headers } = answer.reply;
  return {
    name: nameOf(answer),
    mediaType: redact((answer.file ?? answer.attachment)?.mediaType ?? "", answer.secrets),
    size: incomplete ? Number(headers.get("content-length")) || undefined : bytes.length,
  };
}

/** Stores the file that a write returned, because a write cannot be made again to fetch it. */
async function storeFile(step: Step, call: Call, { reply }: Answer, label: { name: string; mediaType: string }) {
  const handle = newHandle();
  const size = reply.bytes.length;
  const { files } = userState(step.gateway.env, step.caller.userId);
  const receipt = await files.receive(handle, new Blob([reply.bytes]).stream(), label, { maxBytes: size, exact: size });
  if (typeof receipt === "string")
    throw new Failure("too_large", "There is no room to keep the file that it returned.");
  const { service, route, tenant, request } = call;
  // The link keeps the request so that a role's `arguments` can be checked at each download.
  const isSmall = sizeOf(request) <= MAX_LINKED_REQUEST_BYTES;
  const write = { service: service.name, operation: routeKey(route), tenant, request: isSmall ? request : undefined };
  return createLink(step, { stored: handle, write });
}

/** Describes a reply as a file, with a short-lived link to its exact bytes. */
export async function linkToFile(step: Step, call: Call, answer: Answer): Promise<FileDescription> {
  const file = describeFile(answer);
  const { name, mediaType } = file;
  if (call.route.effect === "write") return { ...file, ...(await storeFile(step, call, answer, { name, mediaType })) };
  const request = { ...call.request, service: call.service.name, select: undefined, cursor: undefined };
  return { ...file, ...(await createLink(step, { request, tenantId: call.tenant?.id, name })) };
}

/** A file reply as the agent gets it: a description for `data`, with the file inline or behind a link. */
export async function deliverFile(
  step: Step,
  call: Call,
  answer: Answer,
): Promise<{ data: unknown; blocks?: Block[] }> {
  const { bytes, incomplete } = answer.reply;
  const file = describeFile(answer);
  const { name, mediaType } = file;
  if (incomplete && /[/+](json|xml)$/.test(mediaType) && tenancyOfCall(step, call)?.reply)
    throw new Failure("too_large", "The reply is too large to check for other tenants' data. Ask for a smaller part.");
  const isSmall = !incomplete && bytes.length <= step.gateway.manifest.config.limits.inlineFileBytes;
  const isImage = IMAGES.includes(mediaType);
  if (!isSmall || (!isImage && mediaType !== "application/pdf"))
    return { data: { file: await linkToFile(step, call, answer) } };
  const blob = bytes.toBase64();
  const block: Block = isImage
    ? { type: "image", data: blob, mimeType: mediaType }
    : { type: "resource", resource: { uri: `monban:///${encodeURIComponent(name)}`, mimeType: mediaType, blob } };
  return { data: { file }, blocks: [block] };
}
