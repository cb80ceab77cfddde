// Errors that an upstream reports inside a reply whose status is a success.
import { isBlank, isTruthy } from "../../base/expression.ts";
import { canonicalJson, isRecord, own, textOf } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import { ENVELOPE, foldName } from "../../catalog/paging-names.ts";
import type { Call } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { isFileType } from "../../upstream/decode/decode.ts";
import { mediaTypeOf } from "../../upstream/decode/reply-headers.ts";
import { tryParseJson } from "../schema/json-text.ts";
import type { Field } from "./fields.ts";

const ERROR_FIELD = /^(error|(user)?errors|errormessages?|errorcode|fault|exception)$/;
const FAILURES_FIELD = /^(fail(ed|ures)(count|items|records)?|unprocessed\w+|haserrors|errorcount)$/;
const MESSAGE_FIELD = /^(status|err|error|result|ret)?(message|msg)$|^detail$/;
const CODE_FIELD = /^(status|err|result|ret)?code$|^(status|ack)$/;
const STATUS_OBJECT = /^(meta|status|(response)?header)$/;

const FAILURE_CODE = /(?<!no.?)error|fail|denied|invalid.|over.query|unauthori/i;
const SUCCESS_CODE = /^(0+|2\d\d0*|ok|success|sent|queued|accepted)$/i;
// APIs differ on whether 1 or 1000 is a success, so there the message decides.
const ERROR_NUMBER = /^(?!10*$)-?\d+$/;
const COMPLAINT =
  /(?<!no )error|fail|denied|invalid|expired|exceed|unauthori|too many|cannot|not be|失敗|失败|错误|エラー/i;
const ERROR_TEXT = /^\s*(error|failed|failure)\b(?!\s*[,;\t]|\W*(0|none|false)\b)/i;
const FAILURES_HANDLED = /^\s*\w+ \w+s (cleared|deleted|removed|purged|retried|requeued)\W*$/i;
const ERROR_LINE = /^\s*(error|failed|failure):/i;
const CONFIRMATION = /\b(ok|done|completed?|created|updated|deleted|saved)\b/i;
const SUCCESS_MESSAGE = /(?<!un|not )success|成功|正常/i;
const NOTHING_FOUND = /^404$|\bno (\w+ )?(data|results?|records?|rows|items|more|match|found)|not.found|ありません/i;

/** An object's fields, without XML's attributes and prefixes, and without the id that JSON-RPC gives to the request. */
function ownFields(data: unknown): Field[] {
  if (!isRecord(data)) return [];
  const isFrame = (key: string) => key.startsWith("@xmlns") || ("jsonrpc" in data && /^(jsonrpc|id)$/.test(key));
  return Object.entries(data).flatMap(([key, value]): Field[] =>
    isFrame(key) ? [] : [[foldName(key.slice(key.indexOf(":") + 1)), value]],
  );
}

/** The reply's own fields, and those of a sole wrapper such as an XML root. */
function topFields(data: unknown): Field[] {
  const fields = ownFields(data);
  const inner = fields.length === 1 ? fields[0]?.[1] : undefined;
  return isRecord(inner) && !("id" in inner) ? [...fields, ...topFields(inner)] : fields;
}

const isOneRecord = (data: unknown) => isRecord(data) && "id" in data && data.id !== null && !("jsonrpc" in data);
const isFlag = ([name]: Field) => name === "ok" || name === "success";
const isFailedFlag = ([name, value]: Field) =>
  isFlag([name, value]) ? value === false || value === "false" : name === "result" && value === "error";
/** Whether an error flag, code, count or list says that something failed. */
const isRaised = (value: unknown) => isTruthy(value) && ![0, "0", "false"].includes(value as string);
const isErrorField = ([name, value]: Field) => ERROR_FIELD.test(name) && isRaised(value);
const isErrorStatus = ([name, value]: Field) =>
  name === "status" && typeof value === "string" && /^error$/i.test(value);

/** A reply's status codes and its messages, as text. */
function statusOf(top: Field[]) {
  const fields = top.flatMap((field) => [field, ...(STATUS_OBJECT.test(field[0]) ? ownFields(field[1]) : [])]);
  const textsOf = (pattern: RegExp) =>
    fields.flatMap(([name, value]) => (pattern.test(name) && !isBlank(value) && !isRecord(value) ? textOf(value) : []));
  return { codes: textsOf(CODE_FIELD), messages: textsOf(MESSAGE_FIELD) };
}

/** Whether the status tells of a failure: in its words, or in an error number that comes with a message. */
function hasFailedStatus(fields: Field[]): boolean {
  if (fields.some((field) => isFlag(field) && field[1] === true)) return false;
  const { codes, messages } = statusOf(fields);
  if (codes.some((code) => FAILURE_CODE.test(code))) return true;
  if (codes.some((code) => SUCCESS_CODE.test(code)) || messages.some((text) => SUCCESS_MESSAGE.test(text)))
    return false;
  const hasErrorNumber = codes.some((code) => ERROR_NUMBER.test(code));
  return messages.some((text) => COMPLAINT.test(text) || (hasErrorNumber && !CONFIRMATION.test(text)));
}

/** Whether a list's reply reports an error. Beside rows, a failed status or a count of errors is likelier about them. */
export function reportsError(data: unknown, hasRows: boolean): boolean {
  const fields = topFields(data);
  if (fields.some(isFailedFlag)) return true;
  if (hasRows)
    return fields.some((field) => isErrorStatus(field) || (isErrorField(field) && typeof field[1] !== "number"));
  if (fields.some(isErrorField)) return true;
  const { codes, messages } = statusOf(fields);
  const isOnlyMessage =
    messages.length > 0 &&
    fields.every(([name, value]) => typeof value !== "object" && (MESSAGE_FIELD.test(name) || CODE_FIELD.test(name)));
  return (
    isOnlyMessage || (hasFailedStatus(fields) && ![...codes, ...messages].some((text) => NOTHING_FOUND.test(text)))
  );
}

/** Whether a reply is an error and nothing else, unlike the record of a job that failed. */
function isOnlyError(data: unknown): boolean {
  if (!isRecord(data) || isOneRecord(data)) return false;
  const fields = ownFields(data).filter(([, value]) => !isBlank(value));
  const hasMessage = fields.some(([name]) => MESSAGE_FIELD.test(name));
  if (fields.some(isFailedFlag)) return fields.length === 1 || hasMessage || fields.some(isErrorField);
  if (fields.length > 0 && fields.every(isErrorField)) return true;
  if (fields.length === 1) return isOnlyError(fields[0]?.[1]);
  const isOnlyStatus = fields.every(([name]) => ENVELOPE.test(name) || CODE_FIELD.test(name));
  return isOnlyStatus && (fields.some(isErrorField) || (hasMessage && hasFailedStatus(fields)));
}

/** This media type is for errors alone, whatever the status. */
const isProblem = ({ reply }: Answer) => mediaTypeOf(reply.headers).startsWith("application/problem+");

export const isErrorInPlaceOfRecord = (answer: Answer): boolean => isProblem(answer) || isOnlyError(answer.data);

/** Whether a write's reply names no record and says that it failed, whatever else it holds. */
function deniesSuccess(data: unknown): boolean {
  const saysFailed = ([name, value]: Field) =>
    name === "status" && typeof value === "string" && /^(error|fail(ed|ure)?)$/i.test(value);
  return !isOneRecord(data) && ownFields(data).some((field) => isFailedFlag(field) || saysFailed(field));
}

/** Whether the reply to a write of many records lists some that failed. */
function listsFailures(data: unknown): boolean {
  if (isOneRecord(data)) return false;
  const isFailure = (field: Field) => isErrorField(field) || (FAILURES_FIELD.test(field[0]) && isRaised(field[1]));
  const fields = topFields(data);
  const rows = [data, ...fields.map(([, value]) => value)].filter(Array.isArray).flat();
  // Alone, `rejected` may count what the write was asked to reject.
  const rejectsSome =
    fields.some(([name]) => name.startsWith("accepted")) &&
    fields.some(
      ([name, value]) => name.startsWith("rejected") && typeof value !== "string" && value !== true && isRaised(value),
    );
  return (
    rejectsSome ||
    fields.some(isFailure) ||
    rows.flatMap(ownFields).some((field) => isFailure(field) || isFailedFlag(field) || isErrorStatus(field))
  );
}

/** Whether the document describes only JSON with fields or rows, and the reply is plain text, such as "Busy". */
export function isTextInPlaceOfJson({ operation }: Call, { data, outcome, reply }: Answer): boolean {
  if (typeof data !== "string" || outcome !== "ok" || operation.mcp) return false;
  const describesJson = typeof operation.reply === "object" && operation.produces.every((type) => /json/.test(type));
  return describesJson && /^(text\/plain)?$/.test(mediaTypeOf(reply.headers));
}

/** Whether JSON lines end in an error or in half a line. A stream that fails midway has already sent its status. */
export function endsInError({ data, reply }: Answer): boolean {
  if (typeof data !== "string" || !/ndjson|jsonl/.test(mediaTypeOf(reply.headers))) return false;
  const text = data.trimEnd();
  const last = tryParseJson(text.slice(text.lastIndexOf("\n") + 1));
  return last === undefined || isOnlyError(last);
}

/** Says where a read's reply speaks of failure although its status is a success. `select` could hide that. */
export function readErrorWarnings({ operation, route }: Call, answer: Answer): string[] {
  const { data, file, reply } = answer;
  const [usualType = ""] = operation.produces;
  if (
    reply.status === 200 &&
    data === undefined &&
    !file &&
    !operation.mcp &&
    (typeof operation.reply === "object" || (isFileType(usualType) && !usualType.includes("*"))) &&
    route.method !== "HEAD"
  )
    return ["The reply has no body, although the document describes one. That may not mean that there is no data."];
  // The errors may be what was asked for, as in the report of a syntax check.
  const readsErrors = route.path.endsWith("/errors") && Array.isArray(valueAt(operation.reply, ["errors"]));
  const isErrorText =
    typeof data === "string" &&
    usualType.includes("csv") &&
    !mediaTypeOf(reply.headers).includes("csv") &&
    ERROR_LINE.test(data);
  if (
    isProblem(answer) ||
    isErrorText ||
    (isOnlyError(data) && !(readsErrors && Array.isArray(valueAt(data, ["errors"]))))
  )
    return ["The reply reports an error in place of data, although its status is a success."];
  const hasErrorsBesideData = isRecord(data) && "data" in data && Array.isArray(data.errors) && data.errors.length > 0;
  return reply.status === 207 || (hasErrorsBesideData && !isOneRecord(data))
    ? ["The reply reports on its parts one by one, and some may have failed. Check it without `select`."]
    : [];
}

/** A reply without the values that the write itself gave, such as a test's `status: failed`, unless it explains them. */
function withoutEchoes(data: unknown, body: unknown): unknown {
  if (!isRecord(data) || !isRecord(body) || isOneRecord(data)) return data;
  const isEcho = ([name, value]: Field) =>
    own(body, name) !== undefined && canonicalJson(own(body, name)) === canonicalJson(value);
  const rest = Object.fromEntries(Object.entries(data).filter((field) => !isEcho(field)));
  const explains = ([name, value]: Field) => (MESSAGE_FIELD.test(name) || name === "reason") && !isBlank(value);
  return ownFields(rest).some(explains) ? data : rest;
}

/** Says where a write's reply speaks of failure, or of work still to do, although its status is a success. */
export function writeErrorWarnings({ input }: Call, answer: Answer): string[] {
  const { reply } = answer;
  const data = withoutEchoes(answer.data, input.body);
  const hasFailedParts = reply.status === 207 || listsFailures(data);
  const isErrorText = typeof data === "string" && ERROR_TEXT.test(data) && !FAILURES_HANDLED.test(data);
  if (isProblem(answer) || isOnlyError(data) || isErrorText || (!hasFailedParts && deniesSuccess(data)))
    return [
      "The reply reports an error although its status is a success, so the write may not have taken effect. Check before going on.",
    ];
  if (reply.status === 202)
    return ["The upstream has only accepted the write (202), so it may not be done yet. Do not send it again."];
  if (!hasFailedParts) return [];
  const sign = reply.status === 207 ? "The upstream answered 207" : "The reply lists failures";
  return [`${sign}, so parts of this write may have failed. Check each one in the reply.`];
}
