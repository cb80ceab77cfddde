import { isRecord, own, textOf } from "../../base/json.ts";
import type { Body, Encoding, Parameter } from "../../catalog/operation.ts";
import { asContent, headerText, pairsOf } from "../../catalog/parameter-styles.ts";
import type { Call } from "../../policy/call.ts";

/** A serialized request, without its credential. */
export interface Outgoing {
  method: string;
  url: string;
  /** Lower-case names. */
  headers: Record<string, string>;
  body?: string | Blob;
}

const joined = (pairs: [string, string][], separator: string) =>
  pairs.map(([name, value]) => `${name}=${value}`).join(separator);
const isStyled = ({ style, explode, allowReserved }: Encoding) => (style ?? explode ?? allowReserved) !== undefined;

function formBody({ encoding }: Body, fields: Record<string, unknown>): string {
  const pairs = Object.entries(fields).flatMap(([name, value]) => {
    const how = own(encoding, name) ?? {};
    // Without a style, OpenAPI writes a structured field as JSON.
    const asJson = !isStyled(how) && (isRecord(value) || how.contentType?.includes("json"));
    return pairsOf(name, asJson ? JSON.stringify(value) : value, how);
  });
  return joined(pairs, "&");
}

const quoted = (text: string) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;

function partsOf(
  name: string,
  value: unknown,
  how: Encoding,
): { name: string; content: string | File; type?: string }[] {
  if (value instanceof File) return [{ name, content: value, type: value.type }];
  const holdsFiles = Array.isArray(value) && value.some((item) => item instanceof File);
  if (isStyled(how) && !holdsFiles)
    return pairsOf(name, value, how, (text) => text).map(([key, content]) => ({ name: key, content }));
  const type =
    how.contentType
      ?.split(",")[0]
      ?.trim()
      .replace(/[^ -~]|.*\*.*/g, "") || undefined;
  if (Array.isArray(value) && (holdsFiles || !type?.includes("json")))
    return value.flatMap((item) => partsOf(name, item, how));
  const structured = isRecord(value) || Array.isArray(value);
  return [
    { name, content: value === null ? "" : textOf(value), type: type ?? (structured ? "application/json" : undefined) },
  ];
}

// FormData cannot give a part a media type without also making it a file.
function multipartBody({ encoding }: Body, fields: Record<string, unknown>): { type: string; content: Blob } {
  const boundary = `monban-${crypto.randomUUID()}`;
  const parts = Object.entries(fields).flatMap(([name, value]) => partsOf(name, value, own(encoding, name) ?? {}));
  const pieces = parts.flatMap(({ name, content, type }) => [
    `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}`,
    content instanceof File ? `; filename=${quoted(content.name)}` : "",
    type ? `\r\nContent-Type: ${type}\r\n\r\n` : "\r\n\r\n",
    content,
    "\r\n",
  ]);
  return { type: `multipart/form-data; boundary=${boundary}`, content: new Blob([...pieces, `--${boundary}--\r\n`]) };
}

function encodeBody(body: Body, value: unknown): { type: string; content: string | Blob } {
  const { kind, mediaType } = body;
  const open = mediaType.includes("*");
  if (value instanceof File) return { type: open ? value.type : mediaType, content: value };
  if (kind === "multipart") return multipartBody(body, value as Record<string, unknown>);
  if (kind === "form") return { type: mediaType, content: formBody(body, value as Record<string, unknown>) };
  return kind === "json"
    ? { type: mediaType, content: JSON.stringify(value) }
    : { type: open ? "text/plain" : mediaType, content: textOf(value) };
}

/** Serializes a call. The file fields of `input.body` must already hold a `File`: see `withFiles`. */
export function buildRequest({ service, route, operation, input, path }: Call): Outgoing {
  const styled = (location: Parameter["in"], values: Record<string, unknown>) =>
    Object.entries(values).map(([name, given]) => {
      const parameter: Partial<Parameter> =
        operation.parameters.find((each) => each.in === location && each.name === name) ?? {};
      return { name, parameter, value: asContent(parameter, given) };
    });
  const query = joined(
    styled("query", input.query).flatMap(({ name, value, parameter }) => pairsOf(name, value, parameter)),
    "&",
  );
  const headers: Record<string, string> = { accept: operation.produces[0] ?? "application/json, */*;q=0.8" };
  for (const { name, value, parameter } of styled("header", input.headers))
    headers[name.toLowerCase()] = headerText(parameter, value);
  const cookies = styled("cookie", input.cookies).flatMap(({ name, value, parameter }) =>
    pairsOf(name, value, parameter),
  );
  if (cookies.length > 0) headers.cookie = joined(cookies, "; ");
  const url = `${operation.baseUrl ?? service.baseUrl}${path}${query && `?${query}`}`;
  if (!operation.body || input.body === undefined) return { method: route.method, url, headers };
  const { type, content } = encodeBody(operation.body, input.body);
  return { method: route.method, url, headers: { ...headers, "content-type": type }, body: content };
}
