import { isRecord } from "../../base/json.ts";
import type { Schema } from "../../catalog/operation.ts";

export interface InlineFile {
  name?: string;
  mediaType?: string;
  base64?: string;
  text?: string;
}

/** What an agent writes in place of a file. */
export type FileReference = { handle: string; name?: string; mediaType?: string } | InlineFile;

export const FILE_REFERENCE_HINT =
  "a file: {handle} from upload_link, or for a small one {name, mediaType, base64} or {name, mediaType, text}";

/** For tool definitions. `fileReferenceProblem` decides what is accepted. */
export const FILE_REFERENCE_SCHEMA: Schema = {
  type: "object",
  description: "A file. Give one of handle (from upload_link), base64 or text.",
  properties: {
    handle: { type: "string" },
    name: { type: "string" },
    mediaType: { type: "string" },
    base64: { type: "string" },
    text: { type: "string" },
  },
  additionalProperties: false,
};

/** The build gives the fields named by `fileFields` the format `byte`, so the schema alone tells. */
export const isFileSchema = (schema: Schema): boolean => schema.format === "binary" || schema.format === "byte";

export const isMediaType = (text: string): boolean => /^[\w.+-]{1,100}\/[\w.+-]{1,100}(;[ -~]{0,100})?$/.test(text);

const SOURCES = ["handle", "base64", "text"];
const KEYS = [...SOURCES, "name", "mediaType"];

function isBase64(text: string): boolean {
  const digits = text.replace(/\s+/g, "").replace(/={1,2}$/, "");
  return !/[^\w+/-]/.test(digits) && digits.length % 4 !== 1;
}

/** What `value` should have been, or undefined where it is a file reference. */
export function fileReferenceProblem(value: unknown): string | undefined {
  if (!isRecord(value)) return FILE_REFERENCE_HINT;
  const wellFormed = Object.entries(value).every(([key, item]) => KEYS.includes(key) && typeof item === "string");
  if (!wellFormed || SOURCES.filter((key) => key in value).length !== 1) return FILE_REFERENCE_HINT;
  const { name, mediaType, base64 } = value as InlineFile;
  if (name !== undefined && !/^[^\p{Cc}/\\]{1,255}$/u.test(name)) return "a file name without a folder";
  if (mediaType !== undefined && !isMediaType(mediaType)) return "a mediaType such as application/pdf";
  if (base64 !== undefined && !isBase64(base64)) return "valid base64, without a data: prefix";
  return undefined;
}

export const isFileReference = (value: unknown): value is FileReference => fileReferenceProblem(value) === undefined;
