import { isRecord } from "../../base/json.ts";
import { FILE_REFERENCE_HINT } from "../../catalog/file-schema.ts";

/** What an agent writes in place of a file. It has one of `handle`, `base64` and `text`. */
export interface FileReference {
  handle?: string;
  name?: string;
  mediaType?: string;
  base64?: string;
  text?: string;
}

/** Validation marks each reference with how its file is sent. No argument can hold a symbol. */
export const FILE = Symbol("file");
export type MarkedFile = FileReference & { [FILE]: "bytes" | "base64" };

export const isMediaType = (text: string): boolean => /^[\w.+-]{1,100}\/[\w.+-]{1,100}(;[ -~]{0,100})?$/.test(text);

const SOURCES = ["handle", "base64", "text"];
const KEYS = [...SOURCES, "name", "mediaType"];

function isBase64(text: string): boolean {
  const padded = text.replace(/\s+/g, "");
  const digits = padded.replace(/={1,2}$/, "");
  return !/[^\w+/-]/.test(digits) && digits.length % 4 !== 1 && (digits === padded || padded.length % 4 === 0);
}

/** What `value` should have been, or undefined where it is a file reference. */
export function fileReferenceProblem(value: unknown): string | undefined {
  if (!isRecord(value)) return FILE_REFERENCE_HINT;
  const wellFormed = Object.entries(value).every(([key, item]) => KEYS.includes(key) && typeof item === "string");
  if (!wellFormed || SOURCES.filter((key) => key in value).length !== 1) return FILE_REFERENCE_HINT;
  const { name, mediaType, base64 } = value as FileReference;
  if (name !== undefined && !/^[^\p{Cc}/\\]{1,255}$/u.test(name)) return "a file name without a folder";
  if (mediaType !== undefined && !isMediaType(mediaType)) return "a mediaType such as application/pdf";
  if (base64 !== undefined && !isBase64(base64)) return "valid base64, without a data: prefix";
  return undefined;
}
