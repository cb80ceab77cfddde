// Errors that an upstream reports inside a reply whose status is a success.
import { isBlank, isTruthy } from "../../base/expression.ts";
import { isRecord } from "../../base/json.ts";
import { foldName } from "../../catalog/paging-names.ts";
import type { Call } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { mediaTypeOf } from "../../upstream/decode/decode.ts";

type Field = [name: string, value: unknown];

const ERROR_FIELD = /^(error|errors|errormessages?|errorcode|fault|exception)$/;
const MESSAGE_FIELD = /^(message|msg|detail)$/;

/** The reply's own fields, and those of a sole wrapper such as an XML root. */
function topFields(data: unknown): Field[] {
  const fields = Object.entries(isRecord(data) ? data : {}).map(([key, value]): Field => [foldName(key), value]);
  const inner = fields.length === 1 ? fields[0]?.[1] : undefined;
  return isRecord(inner) && !("id" in inner) ? [...fields, ...topFields(inner)] : fields;
}

const isFailedFlag = ([name, value]: Field) => /^(ok|success)$/.test(name) && (value === false || value === "false");
const isErrorField = ([name, value]: Field) =>
  ERROR_FIELD.test(name) && isTruthy(value) && ![0, "0", "false"].includes(value as string);
const hasStatus = ([name, value]: Field, pattern: RegExp) =>
  name === "status" && typeof value === "string" && pattern.test(value);

/** Whether a list's reply reports an error. Beside rows, a failed status or a count of errors is likelier about them. */
export function reportsError(data: unknown, hasRows: boolean): boolean {
  const fields = topFields(data);
  const isOnlyMessage =
    fields.some(([name]) => MESSAGE_FIELD.test(name)) &&
    fields.every(([name]) => MESSAGE_FIELD.test(name) || /^(code|status|statuscode)$/.test(name));
  if (isOnlyMessage && !hasRows && !fields.some(([, value]) => typeof value === "object")) return true;
  return fields.some((field) => {
    if (isFailedFlag(field) || hasStatus(field, hasRows ? /^error$/i : /^(error|fail)/i)) return true;
    return isErrorField(field) && !(hasRows && typeof field[1] === "number");
  });
}

/** Whether a reply is an error and nothing else, unlike the record of a job that failed. */
export function isOnlyError(data: unknown): boolean {
  const fields = topFields(data).filter(([, value]) => !isBlank(value));
  if (!fields.some(isErrorField) || fields.some(([name]) => name === "id")) return false;
  return fields.some(isFailedFlag) || fields.every(isErrorField);
}

/** Whether the document describes only JSON with fields or rows, and the reply is plain text, such as "Busy". */
export function isTextInPlaceOfJson({ operation }: Call, { data, outcome, reply }: Answer): boolean {
  if (typeof data !== "string" || outcome !== "ok" || operation.mcp) return false;
  const describesJson = typeof operation.reply === "object" && operation.produces.every((type) => /json/.test(type));
  return describesJson && /^(text\/plain)?$/.test(mediaTypeOf(reply.headers));
}

/** Says where a write's reply speaks of failure although its status is a success. */
export function writeErrorWarnings({ data, reply }: Answer): string[] {
  if (reply.status === 207)
    return ["The upstream answered 207, so parts of this write may have failed. Check each one in the reply."];
  if (!isOnlyError(data)) return [];
  return [
    "The reply reports an error although its status is a success, so the write may not have taken effect. Check before going on.",
  ];
}
