import { decodeText } from "../../base/bytes.ts";
import { parseJson } from "../../base/json.ts";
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
  const data = parseJson(text);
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

const isUtf8 = (bytes: Uint8Array) => !decodeText(bytes, "utf-8").includes("\ufffd");

/** The encoding that the first bytes show: by a byte order mark, or by the zeros that UTF-16 puts beside ASCII. */
function evidentCharset(bytes: Uint8Array): string | undefined {
  const [a, b, c, d] = bytes;
  if (a === 0xef && b === 0xbb && c === 0xbf) return "utf-8";
  if ((a === 0xff && b === 0xfe) || (a && b === 0 && c && d === 0)) return "utf-16le";
  if ((a === 0xfe && b === 0xff) || (a === 0 && b && c === 0 && d)) return "utf-16be";
  return undefined;
}

/** The runtime undoes only `gzip` and `br`, written just so, and passes on any other body as it came. */
function isStillCompressed(headers: ReplyHeaders, bytes: Uint8Array): boolean {
  const encoding = headers.get("content-encoding") ?? "";
  return encoding !== "gzip" && /gzip|deflate|zstd|compress/i.test(encoding) && !isUtf8(bytes);
}

function charsetOf({ settings }: Call, headers: ReplyHeaders, bytes: Uint8Array): string {
  const type = mediaTypeOf(headers);
  // The bytes overrule any label, as a byte order mark does in a browser.
  const evident = evidentCharset(bytes);
  if (evident) return evident;
  const inHeader = /charset=["']?([\w.:-]+)/i.exec(headers.get("content-type") ?? "")?.[1];
  // Servers add these labels by default, and other text in them is hardly ever valid UTF-8.
  if (inHeader && /^(iso-8859-1|us-ascii)$/i.test(inHeader) && isUtf8(bytes)) return "utf-8";
  if (inHeader || isJson(type)) return inHeader ?? "utf-8";
  return declaredEncoding(bytes) ?? settings.charset ?? "utf-8";
}

/** Turns a reply's bytes into text and data, with `secrets` removed. */
export function decode(call: Call, headers: ReplyHeaders, bytes: Uint8Array, secrets: string[]): Decoded {
  const type = mediaTypeOf(headers);
  const { produces } = call.operation;
  if (isStillCompressed(headers, bytes))
    return { ...NOT_DECODED, problem: "it is compressed in a way that the gateway cannot undo" };
  const charset = charsetOf(call, headers, bytes);
  let raw: string;
  try {
    raw = decodeText(bytes, charset);
  } catch {
    return { ...NOT_DECODED, problem: `it is in the unknown encoding ${redact(charset, secrets)}` };
  }
  const text = redact(raw, secrets);
  const warnings = text.includes("\ufffd")
    ? [`Some characters are not valid ${charset}. The gateway's owner can set \`charset\`.`]
    : [];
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
