import type { Step } from "../../audit/invocation.ts";
import { sha256, utf8 } from "../../base/bytes.ts";
import { Failure } from "../../base/failure.ts";
import { isRecord, mapValues } from "../../base/json.ts";
import type { Call } from "../../policy/call.ts";
import { userState } from "../../state/env.ts";
import { storedStream } from "../../state/stored-file.ts";
import type { FileInfo } from "../../state/stores/files.ts";
import { FILE, type MarkedFile } from "./reference.ts";

export interface CarriedFile extends FileInfo {
  handle?: string;
}

// Base64 in JSON is held as bytes, as text and as the body at once.
const MAX_BASE64_BYTES = 20_000_000;

export const isMarkedFile = (value: unknown): value is MarkedFile => isRecord(value) && FILE in value;

function filesIn(value: unknown): MarkedFile[] {
  if (isMarkedFile(value)) return [value];
  return isRecord(value) || Array.isArray(value) ? Object.values(value).flatMap(filesIn) : [];
}

export function replaceFiles(value: unknown, replacement: (file: MarkedFile) => unknown): unknown {
  if (isMarkedFile(value)) return replacement(value);
  if (Array.isArray(value)) return value.map((item) => replaceFiles(item, replacement));
  return isRecord(value) ? mapValues(value, (item) => replaceFiles(item, replacement)) : value;
}

const inlineBytes = ({ base64, text = "" }: MarkedFile) =>
  base64 === undefined ? utf8(text) : Uint8Array.fromBase64(base64.replaceAll("-", "+").replaceAll("_", "/"));

async function describeFile({ gateway, caller }: Step, file: MarkedFile): Promise<CarriedFile> {
  const { handle, name, mediaType } = file;
  if (handle !== undefined) {
    const info = await userState(gateway.env, caller.userId).files.info(handle);
    if (info) return { ...info, handle, name: name ?? info.name, mediaType: mediaType ?? info.mediaType };
    throw new Failure(
      "schema_validation",
      "Nothing was sent: no file of yours has this handle. Upload it at its link first, or ask for a new link.",
      {
        issues: [{ path: "handle", code: "unknown" }],
      },
    );
  }
  const bytes = inlineBytes(file);
  const maxBytes = gateway.manifest.config.limits.inlineFileBytes;
  if (bytes.length > maxBytes)
    throw new Failure(
      "too_large",
      `Nothing was sent: a file inside a call may have ${maxBytes} bytes. Use an upload link.`,
    );
  const fallback = file.text === undefined ? "application/octet-stream" : "text/plain";
  return { name: name ?? "file", mediaType: mediaType ?? fallback, size: bytes.length, sha256: await sha256(bytes) };
}

/** The files that a validated call carries. Throws where one is missing or they are too large. */
export async function carriedFiles(step: Step, call: Call): Promise<Map<MarkedFile, CarriedFile>> {
  const carried = new Map<MarkedFile, CarriedFile>();
  const { uploadBytes } = step.gateway.manifest.config.limits;
  let total = 0;
  for (const file of filesIn(call.input.body)) {
    const described = await describeFile(step, file);
    const maxBytes = file[FILE] === "base64" ? Math.min(uploadBytes, MAX_BASE64_BYTES) : uploadBytes;
    total += described.size;
    if (total > maxBytes)
      throw new Failure(
        "too_large",
        `Nothing was sent: this request's files may add up to ${maxBytes} bytes. Send fewer or smaller ones.`,
      );
    carried.set(file, described);
  }
  return carried;
}

/** The call with each file reference replaced by its content, ready to be built. */
export async function withFiles(step: Step, call: Call): Promise<Call> {
  if (!call.service.uploads) return call;
  const contents = new Map<MarkedFile, File | string>();
  for (const [file, { handle, name, mediaType, size }] of await carriedFiles(step, call)) {
    const chunks =
      handle === undefined
        ? [inlineBytes(file)]
        : await Array.fromAsync(storedStream(step.gateway, step.caller.userId, handle));
    const content = new File(chunks, name, { type: mediaType });
    if (content.size !== size)
      throw new Failure("schema_validation", "Nothing was sent: the file has expired. Upload it again.");
    contents.set(file, file[FILE] === "base64" ? (await content.bytes()).toBase64() : content);
  }
  return { ...call, input: { ...call.input, body: replaceFiles(call.input.body, (file) => contents.get(file)) } };
}
