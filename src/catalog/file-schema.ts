import type { Schema } from "./operation.ts";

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
