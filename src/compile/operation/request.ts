import { defined, mapValues } from "../../base/json.ts";
import { isFileSchema } from "../../catalog/file-schema.ts";
import { pathNames } from "../../catalog/match.ts";
import type { Body, Encoding, Parameter, Schema, Style } from "../../catalog/operation.ts";
import { view } from "../../catalog/schema-view.ts";
import { type Json, listOf, recordOf, stringOf } from "../document/parse.ts";
import { type Bundle, Flaw } from "../document/references.ts";
import { isJsonType } from "./reply.ts";
import { type SchemaCompiler, shortText } from "./schemas.ts";

const STYLES: Record<string, Style[]> = {
  path: ["simple", "label", "matrix", "spaceDelimited", "pipeDelimited", "tabDelimited"],
  query: ["form", "spaceDelimited", "pipeDelimited", "tabDelimited", "deepObject"],
  header: ["simple", "spaceDelimited", "pipeDelimited", "tabDelimited"],
  cookie: ["form", "cookie"],
};

// OpenAPI says to ignore the first three; the rest would let an agent change what the request is.
const NO_ARGUMENT =
  /^(accept|content-type|authorization|proxy-authorization|cookie|host|content-length|transfer-encoding|connection|upgrade|x-(http-)?method(-override)?)$/i;

/** The path item's parameters, and over them the operation's own. */
export function declaredParameters(bundle: Bundle, item: Json, operation: Json): Json[] {
  const all = [...listOf(item.parameters), ...listOf(operation.parameters)].map((each) => bundle.follow(each));
  const key = ({ name, in: place }: Json) => `${place} ${place === "header" ? String(name).toLowerCase() : name}`;
  return [...new Map(all.map((parameter) => [key(parameter), parameter])).values()];
}

function styling(source: Json, place: string): Encoding {
  return defined({
    style: STYLES[place]?.find((style) => style === source.style),
    explode: typeof source.explode === "boolean" ? source.explode : undefined,
    allowReserved: source.allowReserved === true || undefined,
  });
}

function parameterFrom(compiler: SchemaCompiler, source: Json): Parameter {
  const [name, place] = [stringOf(String(source.name ?? "")), String(source.in)];
  if (!name || !Object.hasOwn(STYLES, place))
    throw new Flaw(`its parameter ${name ?? "without a name"} stands in "${place}", which is not supported`);
  if (place === "header" && !/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new Flaw(`"${name}" is no valid header name`);
  const [mediaType, media] = Object.entries(recordOf(source.content))[0] ?? [];
  const { description, ...schema } = compiler.convert(recordOf(media).schema ?? source.schema ?? { type: source.type });
  return defined({
    name,
    in: place as Parameter["in"],
    required: place === "path" || source.required === true || undefined,
    description: shortText(source.description) ?? description,
    deprecated: source.deprecated === true || undefined,
    schema: defined({ ...schema, example: schema.example ?? compiler.convert({ example: source.example }).example }),
    mediaType,
    ...styling(source, place),
  });
}

/** OpenAPI 3.2 can describe the whole query as one form. */
function spreadQuery(bundle: Bundle, source: Json): Json[] {
  if (source.in !== "querystring") return [source];
  const media = recordOf(recordOf(source.content)["application/x-www-form-urlencoded"]);
  const { properties, required } = bundle.follow(media.schema);
  if (!properties) throw new Flaw("its querystring parameter is not a form with named fields");
  return Object.entries(recordOf(properties)).map(([name, schema]) => ({
    ...recordOf(recordOf(media.encoding)[name]),
    name,
    in: "query",
    schema,
    required: listOf(required).includes(name),
  }));
}

export function parametersOf(compiler: SchemaCompiler, declared: Json[], path: string): Parameter[] {
  const inPath = pathNames(path);
  if (new Set(inPath).size < inPath.length) throw new Flaw("its path names one value twice");
  const parameters = declared
    .flatMap((source) => spreadQuery(compiler.bundle, source))
    .filter((source) => !(source.in === "header" && NO_ARGUMENT.test(String(source.name))))
    .filter((source) => source.in !== "path" || inPath.includes(String(source.name)))
    .map((source) => parameterFrom(compiler, source));
  const undeclared = inPath.filter((name) => !parameters.some((each) => each.in === "path" && each.name === name));
  return [
    ...undeclared.map((name): Parameter => ({ name, in: "path", required: true, schema: { type: "string" } })),
    ...parameters,
  ];
}

function kindOf(type: string, schema: Schema): Body["kind"] | undefined {
  const structured = schema.type === "object" || schema.type === "array" || schema.properties !== undefined;
  if (isJsonType(type)) return schema.format === "binary" ? "binary" : "json";
  if (type.startsWith("application/x-www-form-urlencoded")) return "form";
  if (type.startsWith("multipart/")) return type.startsWith("multipart/form-data") ? "multipart" : undefined;
  if (isFileSchema(schema)) return "binary";
  if (type === "*/*" && (structured || schema.oneOf)) return "json";
  return /^text\/|xml|yaml|ndjson|jsonl|graphql|sdp|jwt/.test(type) ? "text" : "binary";
}

const PREFERENCE = ["json", "form", "multipart", "text", "binary"];

export function bodyOf(compiler: SchemaCompiler, given: unknown): Body | undefined {
  const source = compiler.bundle.follow(given);
  const content = Object.entries(recordOf(source.content));
  if (content.length === 0) return undefined;
  const offers = content.flatMap(([type, each]) => {
    const media = compiler.bundle.follow(each);
    const schema = compiler.convert(media.schema);
    compiler.closure([schema]);
    const flat = view(schema, compiler.table);
    const kind = kindOf(type.toLowerCase(), flat);
    if (!kind) return [];
    const fields = Object.values(flat.properties ?? {}).map((field) => view(field.items ?? field, compiler.table));
    const carriesFile = kind === "multipart" && fields.some(({ format }) => format === "binary");
    // A JSON Patch is a list of steps, so it fits only where the schema says so.
    const misfit = type.includes("json-patch") && flat.type !== "array";
    const rank = carriesFile ? -2 : type === "application/json" ? -1 : PREFERENCE.indexOf(kind) + Number(misfit) / 2;
    return [{ type, media, schema, flat, kind, rank }];
  });
  const [best] = offers.sort((a, b) => a.rank - b.rank);
  if (!best && source.required !== true) return undefined;
  if (!best) throw new Flaw(`its body is ${content[0]?.[0]}, which is not supported`);
  const { type, media, schema, flat, kind } = best;
  const encoding = mapValues(recordOf(media.encoding), (each) =>
    defined({ contentType: stringOf(recordOf(each).contentType), ...styling(recordOf(each), "query") }),
  );
  const opaque: Schema = kind === "binary" ? { type: "string", format: "binary" } : { type: "string" };
  return defined({
    kind,
    mediaType: kind === "json" && type.includes("*") ? "application/json" : type,
    required: source.required === true || undefined,
    description: shortText(source.description),
    schema: kind === "binary" || (kind === "text" && flat.type !== "string") ? opaque : schema,
    encoding: Object.keys(encoding).length > 0 ? encoding : undefined,
  });
}
