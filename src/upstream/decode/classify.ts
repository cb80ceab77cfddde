import { evaluateOrNull, isTruthy } from "../../base/expression.ts";
import { Failure, type FailureType } from "../../base/failure.ts";
import { textOf } from "../../base/json.ts";
import { dropPaths, keepPaths } from "../../base/paths.ts";
import { plainText } from "../../catalog/prose.ts";
import type { OutcomeRule } from "../../config/results.ts";
import type { Call } from "../../policy/call.ts";
import type { Block, LargeFile } from "../block.ts";
import { retryAfterOf } from "../http/retry-after.ts";
import { type Decoded, decode, HTML_PAGE, isFileType, NOT_DECODED } from "./decode.ts";
import { isAttachment } from "./headers.ts";
import { mediaTypeOf, type ReplyHeaders } from "./reply-headers.ts";
import { holdsSecret, REDACTED, redact } from "./secrets.ts";

/** What an upstream sent back. */
export interface Reply {
  status: number;
  headers: ReplyHeaders;
  bytes: Uint8Array;
  /** Set where `bytes` is not the whole body: it was too large to hold, or broke off. */
  incomplete?: "too_large" | "broken";
  /** The unread body, for a download. */
  stream?: ReadableStream<Uint8Array>;
  /** The request's URL, without its credential. */
  url: string;
  retrievedAt: string;
}

/** A successful reply, decoded and free of secrets. */
export interface DecodedReply extends Pick<Decoded, "data" | "json" | "hadSecret"> {
  outcome: "ok" | "empty";
  /** Set in place of `data` where the body is a file. */
  file?: { mediaType: string };
  /** Set beside `data` where the body is an attachment whose exact bytes may be offered too. */
  attachment?: { mediaType: string };
  /** The images, files and notes that an MCP tool gave beside its data. */
  blocks?: Block[];
  largeFiles?: LargeFile[];
  /** Says what the tool's result lacks, such as a file that was left out. That makes a read partial. */
  omitted?: string;
  requestId?: string;
  warnings: string[];
}

/**
 * What a reply means. `refresh` says that a new access token may fix the failure, and `data` is the error's whole body.
 */
export type Classification = DecodedReply | { failure: Failure; refresh?: boolean; data?: unknown };

/** What is known of a reply before it is classified. */
interface Inspection {
  decoded: Decoded;
  /** The first of the configured `outcomes` that applies. */
  rule?: OutcomeRule;
  requestId?: string;
  secrets: string[];
  isFile: boolean;
  isAttached: boolean;
}

const MAX_INSPECTED_BYTES = 20_000;
const MAX_QUOTE_LENGTH = 1500;
const ERROR_FIELDS = ["message", "messages", "code", "title", "detail"].map((name) => `**.${name}`);
const UNFILTERED = "it is in a format from which the gateway cannot remove the fields that it withholds";
const SECRET_REMOVED = `The reply held text equal to the gateway's credential, which is shown as ${REDACTED}.`;
export const NOT_READY =
  "The upstream has only accepted the request (202), so the data may not be ready. Call again later.";
const REQUEST_ID = /request-?id$|^x-trace-id$/;

const NEXT_STEP: Partial<Record<FailureType, string>> = {
  upstream_auth:
    "The upstream refused the credential or its rights. Retrying will not help: the account or its permissions must change.",
  upstream_rejected: "The upstream refused this request. Correct it before calling again.",
  rate_limited: "The upstream is throttling requests. Wait, then call again.",
  upstream_failure: "The upstream failed. Try again later.",
  outcome_unknown:
    "The write was sent, and the upstream's answer does not say whether it took effect. Check before sending it again.",
  conflict: "The data has changed since it was read, so nothing was written. Read it again.",
};

function ruleApplies({ status, contentType, when, text }: OutcomeRule, reply: Reply, decoded: Decoded): boolean {
  const statuses = status === undefined ? undefined : [status].flat();
  return (
    (statuses?.some((each) => each === reply.status || each === `${Math.floor(reply.status / 100)}xx`) ?? true) &&
    (contentType === undefined || mediaTypeOf(reply.headers).includes(contentType.toLowerCase())) &&
    (text === undefined || decoded.text.includes(text)) &&
    (when === undefined || isTruthy(evaluateOrNull(when, decoded.data)))
  );
}

function byStatus({ status, headers }: Reply, writes: boolean): "ok" | FailureType {
  // 304 answers a conditional read.
  if (status < 300 || (status === 304 && !writes)) return "ok";
  // These redirects commonly follow a write that went through, and as commonly lead to a sign-in page.
  if (status < 400) return writes && status <= 303 ? "outcome_unknown" : "upstream_rejected";
  const quotaIsUsedUp = headers.get("x-ratelimit-remaining") === "0" || headers.has("retry-after");
  if (status === 429 || (status === 403 && quotaIsUsedUp)) return "rate_limited";
  if (status === 401 || status === 403) return "upstream_auth";
  if (status === 412) return "conflict";
  return status >= 500 || (status === 408 && !writes) ? "upstream_failure" : "upstream_rejected";
}

/** An operation whose usual reply is text or a file has no fields to withhold. */
const withholdsFields = ({ settings: { keep, drop }, operation: { produces } }: Call) =>
  (keep ?? drop) !== undefined && /json|xml/.test(produces[0] ?? "");

/** Whether a page's markup splits a secret, as a hint for a line break does. The search for it saw only the parts. */
function splitsSecret(text: string, secrets: string[]): boolean {
  const joined = text.slice(0, MAX_INSPECTED_BYTES).replace(/<[^<>]*>/g, "");
  return redact(joined, secrets) !== joined;
}

function quote({ settings }: Call, { data, text }: Decoded, secrets: string[]): unknown {
  if (splitsSecret(text, secrets)) return undefined;
  if (data === undefined)
    return (
      plainText(text.slice(0, MAX_INSPECTED_BYTES).replace(/<(style|script)[\s\S]*?<\/\1>|<[^<>]*>/gi, " ")).slice(
        0,
        300,
      ) || undefined
    );
  const kept = settings.keep && typeof data === "object" ? keepPaths(data, [...settings.keep, ...ERROR_FIELDS]) : data;
  const shown = settings.drop ? dropPaths(kept, settings.drop) : kept;
  return textOf(shown).length <= MAX_QUOTE_LENGTH
    ? shown
    : `${textOf(shown).slice(0, MAX_QUOTE_LENGTH).toWellFormed()}…`;
}

/** A merge carries fields that its author may not read, and an upstream's refusal may repeat them. */
function unlessEchoed({ merge }: Call, quoted: unknown): unknown {
  const text = merge?.withheldTexts && quoted !== undefined ? textOf(quoted) : "";
  const isEchoed = (withheld: string) =>
    text.includes(withheld) || text.includes(JSON.stringify(withheld).slice(1, -1));
  return merge?.withheldTexts?.some(isEchoed)
    ? "(Not shown, because it may repeat a field that the gateway withholds.)"
    : quoted;
}

function redirection(reply: Reply, secrets: string[]): string {
  const to = URL.parse(reply.headers.get("location") ?? "", reply.url);
  const where =
    to?.origin === new URL(reply.url).origin
      ? `the path ${redact(to.pathname, secrets).slice(0, 300)}`
      : "another origin";
  return ` It redirected to ${where}, and the gateway does not follow that.`;
}

function requestIdOf({ headers }: Reply, secrets: string[]): string | undefined {
  for (const [name, value] of headers) if (REQUEST_ID.test(name)) return redact(value, secrets).slice(0, 200);
  return undefined;
}

function unreadable(call: Call, reply: Reply, problem: string, requestId: string | undefined): Classification {
  const details = { status: reply.status, requestId };
  if (call.route.effect === "read") {
    const tooLarge = reply.incomplete === "too_large";
    const message = `The upstream's reply cannot be used: ${problem}. ${tooLarge ? "Ask for fewer rows or a smaller part." : "Try again later."}`;
    return {
      failure: new Failure(tooLarge ? "too_large" : "upstream_failure", message, { ...details, retryable: !tooLarge }),
    };
  }
  // Where this API reports errors inside a 200, the status alone proves nothing.
  const judgedByBody = call.settings.outcomes?.some(
    (rule) => (rule.when ?? rule.text) && ruleApplies({ status: rule.status, outcome: "ok" }, reply, NOT_DECODED),
  );
  // An HTML page is likelier from something in front of the API, such as a sign-in, than from the API.
  if (judgedByBody || problem === HTML_PAGE)
    return { failure: new Failure("outcome_unknown", NEXT_STEP.outcome_unknown ?? "", details) };
  return {
    outcome: "ok",
    requestId,
    hadSecret: false,
    warnings: [`The upstream accepted the write, but its reply cannot be shown: ${problem}.`],
  };
}

function failureVerdict(
  call: Call,
  reply: Reply,
  { decoded, rule, requestId, secrets }: Inspection,
  found: FailureType,
) {
  const type = call.route.effect === "write" && found === "upstream_failure" ? "outcome_unknown" : found;
  const retryable = type === "rate_limited" || type === "upstream_failure";
  const isRedirect = reply.status >= 300 && reply.status < 400;
  const message = `${NEXT_STEP[type]}${isRedirect && !call.request.narrow ? redirection(reply, secrets) : ""}`;
  const failure = new Failure(type, message, {
    status: reply.status,
    retryable,
    retryAfter: retryable ? (retryAfterOf(reply.headers, type === "rate_limited") ?? rule?.retryAfter) : undefined,
    requestId,
    upstream: unlessEchoed(call, quote(call, decoded, secrets)),
    advice: rule?.advice,
  });
  return { failure, refresh: rule ? rule.refresh : reply.status === 401, data: decoded.data };
}

function classifySuccess(
  call: Call,
  reply: Reply,
  inspection: Inspection,
  outcome: DecodedReply["outcome"],
): Classification {
  const { decoded, rule, requestId, secrets, isFile, isAttached } = inspection;
  const writes = call.route.effect === "write";
  const mediaType = mediaTypeOf(reply.headers) || "application/octet-stream";
  const hasFieldRules = (call.settings.keep ?? call.settings.drop) !== undefined;
  // An attachment that is HTML, or too large to decode, is still a file.
  // Broken JSON or XML stays a failure, because the reply was probably cut short.
  const isUnreadAttachment = isAttached && (decoded.problem === HTML_PAGE || reply.incomplete === "too_large");
  const file = isFile || (isUnreadAttachment && outcome === "ok") ? { mediaType } : undefined;

  const fail = (problem: string) => unreadable(call, reply, problem, requestId);
  if (reply.incomplete === "broken") return fail("it broke off");
  if (reply.incomplete === "too_large" && (writes || !file)) return fail("it is larger than the gateway's limit");
  if (file && holdsSecret(reply.bytes, secrets)) return fail("it is a file that holds the gateway's credential");
  const ruleExpectsThisBody = outcome === "empty" || (rule?.text ?? rule?.contentType) !== undefined;
  if (decoded.problem && !file && !ruleExpectsThisBody) return fail(decoded.problem);
  const isText = decoded.json === undefined && decoded.data !== undefined;
  // A file's bytes would bring back the fields that `keep` or `drop` removes from JSON and XML.
  const exposesFields = hasFieldRules && /[/+](json|xml)$/.test(mediaType) && !isFileType(mediaType);
  if (((file || isText) && withholdsFields(call)) || (file && exposesFields)) {
    if (writes) return fail(UNFILTERED);
    return { failure: new Failure("forbidden", `The reply was withheld: ${UNFILTERED}. Ask for JSON.`) };
  }

  const { data, json, hadSecret, warnings: decodingWarnings } = file ? NOT_DECODED : decoded;
  const warnings = [...decodingWarnings];
  if (hadSecret) warnings.push(SECRET_REMOVED);
  if (rule?.advice) warnings.push(rule.advice);
  if (reply.status === 202 && !writes && !rule && !file) warnings.push(NOT_READY);
  if (reply.status === 304) warnings.push("Not modified (304).");
  const offersBytes = isAttached && !file && !hadSecret && !(hasFieldRules && !isText) && outcome === "ok";
  return {
    outcome,
    data,
    json,
    hadSecret,
    requestId,
    warnings,
    file,
    attachment: offersBytes ? { mediaType } : undefined,
  };
}

/** Decodes a reply, removes `secrets` from it, and classifies it. This is a pure function. */
export function interpret(call: Call, reply: Reply, secrets: string[]): Classification {
  const writes = call.route.effect === "write";
  const { status, headers, bytes, incomplete, stream } = reply;
  const hasContent = status < 300 && (bytes.length > 0 || incomplete !== undefined || stream !== undefined);
  const isFile = hasContent && (stream !== undefined || isFileType(mediaTypeOf(headers)));
  const decoded = isFile
    ? NOT_DECODED
    : decode(call, headers, incomplete ? bytes.subarray(0, MAX_INSPECTED_BYTES) : bytes, secrets);
  const rule = call.settings.outcomes?.find(
    (each) => !(writes && each.outcome === "empty") && ruleApplies(each, reply, decoded),
  );
  const isAttached = hasContent && isAttachment(headers);
  const inspection = { decoded, rule, secrets, isFile, isAttached, requestId: requestIdOf(reply, secrets) };
  const found = rule?.outcome ?? byStatus(reply, writes);
  return found === "ok" || found === "empty"
    ? classifySuccess(call, reply, inspection, found)
    : failureVerdict(call, reply, inspection, found);
}
