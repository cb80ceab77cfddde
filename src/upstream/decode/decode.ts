import { charsetIn, decodeText } from "../../base/bytes.ts";
import { parseJson } from "../../base/json.ts";
import { mayHoldLongNumber } from "../../base/simd/json.ts";
import type { Call } from "../../policy/call.ts";
import { mediaTypeOf, type ReplyHeaders } from "./reply-headers.ts";
import { redact } from "./secrets.ts";
import { declaredEncoding, namesUsedAsLists, parseXml } from "./xml.ts";

export interface Decoded {
  /** The body as text. Like `data`, it holds no secret. */
  text: string;
  data?: unknown;
  /** `data` as compact JSON, where that is at hand already. */
  json?: string;
  /** Why the body is not what it claims to be. */
  problem?: string;
  warnings: string[];
  hadSecret: boolean;
}

export const NOT_DECODED: Decoded = { text: "", warnings: [], hadSecret: false };
export const HTML_PAGE = "it is an HTML page, not the data that the API promises";

const isJson = (type: string) => /[/+]json$/.test(type);
const isXml = (type: string): boolean => /[/+]xml$/.test(type) && !/html|svg/.test(type);

export const isFileType = (type: string): boolean =>
  type !== "" &&
  !isJson(type) &&
  !isXml(type) &&
  !/^text\/|html|csv|yaml|ndjson|jsonl|javascript|urlencoded|graphql/.test(type);

type Parsed = Pick<Decoded, "data" | "json" | "warnings" | "hadSecret">;

/** Parsing undoes escapes that can hide a secret's letters, so the parsed value is searched once more. */
function withoutEscapedSecrets(data: unknown, secrets: string[]): Parsed {
  const serialized = JSON.stringify(data);
  const json = redact(serialized, secrets);
  const hadSecret = json !== serialized;
  return { data: hadSecret ? parseJson(json) : data, json, hadSecret, warnings: [] };
}

function fromJson(text: string, secrets: string[]): Parsed {
  // This saves the slower scan for long numbers that parseJson makes.
  const data: unknown = mayHoldLongNumber(text) ? parseJson(text) : JSON.parse(text);
  const hasEscapes = text.includes("\\");
  // Serializing a large reply costs as much as parsing it, so compact text is passed on as it came.
  const isCompact = !hasEscapes && !text.includes("\n") && !text.slice(0, 200).includes('": ');
  if (isCompact) return { data, json: text, hadSecret: false, warnings: [] };
  return withoutEscapedSecrets(data, hasEscapes && /\\u00[3-7]/.test(text) ? secrets : []);
}

const singleElementWarning = (name: string) =>
  `The XML reply has a single ${name} element, which is not a list, so \`select\` may have counted its ` +
  `fields or characters, or missed it. Write to_array(…) around its path, or ask the gateway's owner to add ${name} to \`xmlArrays\`.`;

function fromXml({ settings, request }: Call, text: string, secrets: string[]): Parsed {
  const dropped = (settings.drop ?? []).flatMap((path) => path.split(".").findLast((key) => !key.includes("*")) ?? []);
  const { data, singleElements } = parseXml(text, { arrays: settings.xmlArrays ?? [], dropped });
  const misread = namesUsedAsLists(request.select ?? "").filter((name) => singleElements.has(name));
  return { ...withoutEscapedSecrets(data, secrets), warnings: misread.map(singleElementWarning) };
}

function isValidText(bytes: Uint8Array, charset: string): boolean {
  try {
    new TextDecoder(charset, { fatal: true, ignoreBOM: false }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

const isUtf8 = (bytes: Uint8Array) => isValidText(bytes, "utf-8");

/** The runtime undoes only `gzip` and `br`, written just so, and passes on any other body as it came. */
function isStillCompressed(headers: ReplyHeaders, bytes: Uint8Array): boolean {
  const encoding = headers.get("content-encoding") ?? "";
  return encoding !== "gzip" && /gzip|deflate|zstd|compress/i.test(encoding) && !isUtf8(bytes);
}

function charsetOf({ settings }: Call, headers: ReplyHeaders, bytes: Uint8Array): string {
  const type = mediaTypeOf(headers);
  // A byte order mark overrules any label, as it does in a browser.
  if (bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf) return "utf-8";
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  const inHeader = charsetIn(headers.get("content-type") ?? "");
  if (inHeader || isJson(type)) return inHeader ?? "utf-8";
  return declaredEncoding(bytes) ?? settings.charset ?? "utf-8";
}

function charsetWarnings(text: string, bytes: Uint8Array, charset: string): string[] {
  // A record may itself hold the replacement character, from an old import for example.
  if (text.includes("\ufffd") && !isValidText(bytes, charset))
    return [`Some characters are not valid ${charset}. The gateway's owner can set \`charset\`.`];
  // Servers add these labels by default. Any bytes are valid under them, so wrong characters would not show otherwise.
  if (/^(iso-8859-1|us-ascii)$/i.test(charset) && bytes.some((byte) => byte > 0x7f) && isUtf8(bytes))
    return [`The API calls this reply ${charset}, but it looks like UTF-8, so characters outside ASCII may be wrong.`];
  return [];
}

/** Turns a reply's bytes into text and data, with `secrets` removed. */
export function decode(call: Call, headers: ReplyHeaders, bytes: Uint8Array, secrets: string[]): Decoded {
  const type = mediaTypeOf(headers);
  const { produces } = call.operation;
  if (isStillCompressed(headers, bytes))
    return { ...NOT_DECODED, problem: "it is compressed in a way that the gateway cannot undo" };
  // Servers often call Windows' Shift_JIS `cp932`, which is not among the labels that TextDecoder knows.
  const charset = charsetOf(call, headers, bytes).replace(/^cp932$/i, "windows-31j");
  let raw: string;
  try {
    raw = decodeText(bytes, charset);
  } catch {
    return { ...NOT_DECODED, problem: `it is in the unknown encoding ${redact(charset, secrets)}` };
  }
  // UTF-16 that is read as another encoding has a zero between letters, which would also hide a secret from the search.
  if (raw.slice(0, 2).includes("\0")) return { ...NOT_DECODED, problem: `it is not ${charset} text` };
  const text = redact(raw, secrets);
  const warnings = charsetWarnings(text, bytes, charset);
  const decoded = { text, warnings, hadSecret: text !== raw };
  if (text.trim() === "") return decoded;
  const isHtml = type.includes("html") || (!isXml(type) && /^\s*<(!doctype html|html)/i.test(text));
  if (isHtml && !produces.some((each) => /html|^(text|\*)\/\*/.test(each))) return { ...decoded, problem: HTML_PAGE };
  const isUnlabelledJson =
    /^(text\/plain|.*javascript)?$/.test(type) && produces.every(isJson) && /^\s*[[{]/.test(text);
  if (!isJson(type) && !isXml(type) && !isUnlabelledJson) return { ...decoded, data: text };
  try {
    const parsed = isXml(type) ? fromXml(call, text, secrets) : fromJson(text, secrets);
    const hadSecret = decoded.hadSecret || parsed.hadSecret;
    return { ...parsed, text, hadSecret, warnings: [...warnings, ...parsed.warnings] };
  } catch {
    // Neither the reply nor the document promised JSON, so this is text that happens to start with a bracket.
    if (isUnlabelledJson && produces.length === 0) return { ...decoded, data: text };
    const problem = `it is not valid ${isXml(type) ? "XML" : "JSON"}, or is cut short or nested too deeply`;
    return { ...decoded, problem };
  }
}
