import { isRecord, textOf } from "../base/json.ts";
import { decodeEscapes } from "./match.ts";
import type { Encoding, Parameter, Schema, Style } from "./operation.ts";
import { typesOf } from "./schema-view.ts";

// https://spec.openapis.org/oas/v3.2.0.html#style-examples

type Escape = (text: string) => string;

export const DELIMITERS: Partial<Record<Style, string>> = {
  spaceDelimited: " ",
  pipeDelimited: "|",
  tabDelimited: "\t",
};

export const escapeAll: Escape = (text) =>
  encodeURIComponent(text.toWellFormed()).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );

// `&`, `=`, `;`, `+` and `#` stay escaped under `allowReserved`: they would let a value become another parameter.
const escapeReserved: Escape = (text) =>
  escapeAll(text).replace(/%(3A|2F|3F|40|21|24|27|28|29|2A|2C|5B|5D)/g, decodeEscapes);

/** For a path value that may span segments. A slash that would make an empty segment stays escaped. */
const escapeSegments: Escape = (text) =>
  text.split("/").includes("") ? escapeAll(text) : text.split("/").map(escapeAll).join("/");

const scalar = (value: unknown) => (value === null ? "" : textOf(value));

function members(value: unknown, encode: Escape, explode: boolean): string[] {
  if (Array.isArray(value)) return value.map((item) => encode(scalar(item)));
  if (!isRecord(value)) return [encode(scalar(value))];
  const pairs = Object.entries(value).map(([key, item]) => [encode(key), encode(scalar(item))]);
  return explode ? pairs.map((pair) => pair.join("=")) : pairs.flat();
}

function bracketed(name: string, value: unknown): [string, unknown][] {
  if (isRecord(value)) return Object.entries(value).flatMap(([key, item]) => bracketed(`${name}[${key}]`, item));
  if (!Array.isArray(value)) return [[name, value]];
  return value.flatMap((item, at) => bracketed(`${name}[${isRecord(item) || Array.isArray(item) ? at : ""}]`, item));
}

export const explodes = ({ style = "form", explode }: Encoding): boolean =>
  explode ?? (style === "form" || style === "cookie");

/** `name=value` pairs for a query, a form or a cookie. */
export function pairsOf(name: string, value: unknown, encoding: Encoding, escaping?: Escape): [string, string][] {
  const encode = escaping ?? (encoding.allowReserved ? escapeReserved : escapeAll);
  const key = escaping ?? escapeAll;
  const { style = "form" } = encoding;
  if (style === "deepObject") return bracketed(name, value).map(([path, item]) => [key(path), encode(scalar(item))]);
  if (Array.isArray(value) && value.length === 0) return [];
  if (!explodes(encoding))
    return [[key(name), members(value, encode, false).join(key(DELIMITERS[style] ?? "") || ",")]];
  const entries = isRecord(value) ? Object.entries(value) : [[name, value] as const];
  return entries.flatMap(([each, items]) =>
    [items].flat().map((item): [string, string] => [key(each), encode(scalar(item))]),
  );
}

/** Serializes the value of a `content` parameter in its media type. Other values pass through. */
export const asContent = ({ mediaType }: Pick<Parameter, "mediaType">, value: unknown): unknown =>
  mediaType === undefined ? value : mediaType.includes("json") ? JSON.stringify(value) : textOf(value);

export function headerText({ explode = false, style = "simple" }: Encoding, value: unknown): string {
  return members(value, (text) => text, explode).join(DELIMITERS[style] ?? ",");
}

export function pathText(parameter: Parameter, given: unknown): string {
  const { name, style = "simple", explode = false } = parameter;
  const value = asContent(parameter, given);
  const parts = members(value, parameter.allowReserved ? escapeSegments : escapeAll, explode);
  if (style === "label") return `.${parts.join(explode ? "." : ",")}`;
  if (style !== "matrix") return parts.join(escapeAll(DELIMITERS[style] ?? "") || ",");
  if (!explode) return `;${name}=${parts.join(",")}`;
  return parts.map((part) => (isRecord(value) ? `;${part}` : `;${name}=${part}`)).join("");
}

/** Parses a path value by its style. Returns undefined if the style's prefix (`.` or `;name=`) is missing. */
export function pathValue(
  { name, style = "simple", explode = false, mediaType }: Parameter,
  schema: Schema,
  text: string,
): unknown {
  const types = mediaType ? [] : typesOf(schema);
  const [list, object] = [types.includes("array"), types.includes("object")];
  const named = `;${name}=`;
  const prefix = style === "label" ? "." : style !== "matrix" ? "" : explode && object ? ";" : named;
  if (!text.startsWith(prefix)) return undefined;
  const rest = text.slice(prefix.length);
  if (!list && !object) return decodeEscapes(rest);
  const parts = rest.split(explode && prefix ? prefix : (DELIMITERS[style] ?? ","));
  if (list) return parts.map(decodeEscapes);
  const flat = (explode ? parts.flatMap((part) => part.split(/=(.*)/s, 2)) : parts).map(decodeEscapes);
  return Object.fromEntries(flat.flatMap((key, at) => (at % 2 ? [] : [[key, flat[at + 1] ?? ""]])));
}
