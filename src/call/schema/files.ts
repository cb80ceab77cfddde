import { isRecord } from "../../base/json.ts";
import { isFileSchema } from "../../catalog/file-schema.ts";
import type { Body, Schema } from "../../catalog/operation.ts";
import { FILE, fileReferenceProblem } from "../../upstream/files/reference.ts";
import type { Checked } from "./checked.ts";
import { typeOf } from "./scalars.ts";

/** Checks a file reference and marks it to be sent as bytes or base64. Returns undefined if the value is not a file. */
export function checkFile(all: Schema[], value: unknown, path: string, kind?: Body["kind"]): Checked | undefined {
  const file = kind && all.find(isFileSchema);
  if (!file) return undefined;
  const inJson = kind === "json" || kind === "form";
  if (!isRecord(value) && (inJson || file.format === "byte")) return undefined;
  const expected = fileReferenceProblem(value);
  const marked = { ...(value as object), [FILE]: inJson || file.format === "byte" ? "base64" : "bytes" };
  return expected
    ? { value, coercions: 0, issues: [{ path, code: "type", expected, got: typeOf(value) }] }
    : { value: marked, coercions: 0, issues: [] };
}
