import { XMLParser, XMLValidator } from "fast-xml-parser";
import { parseJson } from "../../base/json.ts";
import type { Call } from "../../policy/call.ts";
import { redact } from "./secrets.ts";

export interface Decoded {
  /** Free of secrets, as `data` is. */
  text: string;
  data?: unknown;
  /** `data` as compact JSON, where that is at hand already. */
  json?: string;
  /** Why the body is not what it claims to be. */
  problem?: string;
  warning?: string;
  hadSecret: boolean;
}

const DEEPEST = 200;
export const HTML_PAGE = "it is an HTML page, not the data that the API promises";

export const mediaTypeOf = (headers: Headers): string =>
  (headers.get("content-type") ?? "").split(";", 1)[0]?.trim().toLowerCase() ?? "";

const isJson = (type: string) => /[/+]json$/.test(type);
const isXml = (type: string) => /[/+]xml$/.test(type) && !/html|svg/.test(type);

export const isFileType = (type: string): boolean =>
  type !== "" &&
  !isJson(type) &&
  !isXml(type) &&
  !/^text\/|html|csv|yaml|ndjson|jsonl|javascript|urlencoded|graphql/.test(type);

function parseXml(text: string, arrays: string[] = []): unknown {
  // The parser alone reads a document that was cut short as if it were whole.
  if (/<!ENTITY/.test(text) || XMLValidator.validate(text) !== true) throw new SyntaxError();
  const options = {
    parseTagValue: false,
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    ignoreDeclaration: true,
    ignorePiTags: true,
    htmlEntities: true,
  };
  return new XMLParser({ ...options, maxNestedTags: DEEPEST, isArray: (name) => arrays.includes(name) }).parse(text);
}

function structured(call: Call, type: string, text: string, secrets: string[]): Pick<Decoded, "data" | "json"> {
  const data = isXml(type) ? parseXml(text, call.settings.xmlArrays) : parseJson(text);
  // Writing a large reply out again costs as much as reading it. Escapes could hide a secret, and spaces cost tokens.
  if (!isXml(type) && !text.includes("\\") && !text.includes("\n") && !text.slice(0, 200).includes('": '))
    return { data, json: text };
  const written = JSON.stringify(data);
  const json = redact(written, secrets);
  return { data: json === written ? data : parseJson(json), json };
}

export function decode(call: Call, headers: Headers, bytes: Uint8Array, secrets: string[]): Decoded {
  const type = mediaTypeOf(headers);
  const { produces } = call.operation;
  const declared = /charset="?([\w.:-]+)/i.exec(headers.get("content-type") ?? "")?.[1];
  const charset = declared ?? (isJson(type) ? undefined : call.settings.charset) ?? "utf-8";
  let raw: string;
  try {
    raw = new TextDecoder(charset).decode(bytes);
  } catch {
    return { text: "", hadSecret: false, problem: `it is in the unknown encoding ${redact(charset, secrets)}` };
  }
  const text = redact(raw, secrets);
  const warning = text.includes("\ufffd")
    ? `Some characters are not valid ${charset}. The gateway's owner can set \`charset\`.`
    : undefined;
  const decoded = { text, warning, hadSecret: text !== raw };
  if (text.trim() === "") return decoded;
  const page = type.includes("html") || (!isXml(type) && /^\s*<(!doctype html|html)/i.test(text));
  if (page && !produces.some((each) => /html|^(text|\*)\/\*/.test(each))) return { ...decoded, problem: HTML_PAGE };
  const promised =
    !isXml(type) &&
    (type === "" || type === "text/plain") &&
    (produces.length === 0 || produces.every(isJson)) &&
    /^\s*[[{]/.test(text);
  if (isJson(type) || isXml(type) || promised) {
    try {
      const parsed = structured(call, type, text, secrets);
      return {
        ...decoded,
        ...parsed,
        hadSecret:
          decoded.hadSecret ||
          (parsed.json !== text && secrets.length > 0 && parsed.json?.includes("[redacted]") === true),
      };
    } catch {
      if (!promised || produces.length > 0)
        return {
          ...decoded,
          problem: `it is not valid ${isXml(type) ? "XML" : "JSON"}, or is cut short or nested too deeply`,
        };
    }
  }
  return { ...decoded, data: text };
}
