import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { routeKey } from "../../catalog/format.ts";
import { decodeEscapes } from "../../catalog/match.ts";
import type { Call } from "../../policy/call.ts";
import { tenancyOfCall } from "../../policy/tenants.ts";
import { userState } from "../../state/env.ts";
import type { Answer } from "../../upstream/answer.ts";
import type { Block, LargeFile } from "../../upstream/block.ts";
import { dispositionOf } from "../../upstream/decode/headers.ts";
import { redact } from "../../upstream/decode/secrets.ts";
import { isMediaType } from "../../upstream/files/reference.ts";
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

function safeName(given: string, secrets: string[]): string {
  // Many servers percent-encode a plain `filename`, and browsers decode it.
  const withoutFolders = redact(decodeEscapes(given), secrets).split(/[/\\]/).at(-1) ?? "";
  return withoutFolders.replace(/\p{C}/gu, "").slice(0, 200).toWellFormed() || "download";
}

function describeFile(answer: Answer): FileDescription {
  const { bytes, incomplete, headers } = answer.reply;
  return {
    name: safeName(dispositionOf(headers).parameters.filename ?? "", answer.secrets),
    mediaType: redact((answer.file ?? answer.attachment)?.mediaType ?? "", answer.secrets),
    size: incomplete ? Number(headers.get("content-length")) || undefined : bytes.length,
  };
}

/** Stores a file that cannot be fetched again at each download, because a write or an MCP tool returned it. */
async function storeFile(step: Step, call: Call, { bytes, ...label }: LargeFile): Promise<FileDescription> {
  const handle = newHandle();
  const size = bytes.length;
  const { files } = userState(step.gateway.env, step.caller.userId);
  const receipt = await files.receive(handle, new Blob([bytes]).stream(), label, { maxBytes: size, exact: size });
  if (typeof receipt === "string")
    throw new Failure("too_large", "There is no room to keep the reply's file until older files have expired.");
  const { service, route, tenant, request } = call;
  // The link keeps the request so that a role's `arguments` can be checked at each download.
  const isSmall = sizeOf(request) <= MAX_LINKED_REQUEST_BYTES;
  const made = { service: service.name, operation: routeKey(route), tenant, request: isSmall ? request : undefined };
  return { ...label, size, ...(await createLink(step, { stored: handle, [route.effect]: made })) };
}

/** Links to the files that were too large to follow an MCP tool's result. A narrow tool shows none of its files. */
export async function linkToLargeFiles(step: Step, call: Call, files: LargeFile[] | undefined) {
  if (!files || call.request.narrow) return undefined;
  const links: FileDescription[] = [];
  for (const file of files) {
    const mediaType = isMediaType(file.mediaType) ? file.mediaType.slice(0, 200) : "application/octet-stream";
    links.push(await storeFile(step, call, { name: safeName(file.name, []), mediaType, bytes: file.bytes }));
  }
  return links;
}

/** Describes a reply as a file, with a short-lived link to its exact bytes. */
export async function linkToFile(step: Step, call: Call, answer: Answer): Promise<FileDescription> {
  const file = describeFile(answer);
  const { name, mediaType } = file;
  if (call.route.effect === "write") return storeFile(step, call, { name, mediaType, bytes: answer.reply.bytes });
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
