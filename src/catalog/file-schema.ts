import type { Schema } from "./operation.ts";

export const FILE_REFERENCE_HINT =
  "a file: {handle} from upload_link, or for a small one {name, mediaType, base64} or {name, mediaType, text}";

/** The schema of a file argument as tool definitions show it. `fileReferenceProblem` does the validation. */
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

/** Whether a field holds a file. The build gives the format `byte` to the fields that `fileFields` names. */
export const isFileSchema = (schema: Schema): boolean => schema.format === "binary" || schema.format === "byte";
