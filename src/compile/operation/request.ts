import { canonicalJson, defined, mapValues } from "../../base/json.ts";
import { isFileSchema } from "../../catalog/file-schema.ts";
import { pathNames } from "../../catalog/match.ts";
import type { Body, Encoding, Parameter, Schema, Style } from "../../catalog/operation.ts";
import { view } from "../../catalog/schema-view.ts";
import { booleanOf } from "../document/keywords.ts";
import { normalizeMediaType, normalizeParameter, normalizeRequestBody } from "../document/normalize-operation.ts";
import { type Json, listOf, recordOf, stringOf } from "../document/parse.ts";
import { type Bundle, UnusableOperationError } from "../document/references.ts";
import { isJsonType } from "./reply.ts";
import { type SchemaCompiler, shortText } from "./schemas.ts";

const STYLES: Record<string, Style[]> = {
  path: ["simple", "label", "matrix", "spaceDelimited", "pipeDelimited", "tabDelimited"],
  query: ["form", "spaceDelimited", "pipeDelimited", "tabDelimited", "deepObject"],
  header: ["simple", "spaceDelimited", "pipeDelimited", "tabDelimited"],
  cookie: ["form", "cookie"],
};

// The gateway or the runtime sets these headers, so a parameter for one has nothing to add.
const AUTOMATIC_HEADER = /^(accept|content-type|authorization|host|content-length|transfer-encoding|connection)$/i;
// With these, an agent could change which request is made, or as whom.
const FORBIDDEN_HEADER = /^(proxy-authorization|cookie|upgrade|x-(http-)?method(-override)?)$/i;

/** The path item's parameters, overridden by the operation's own. */
export function declaredParameters(bundle: Bundle, item: Json, operation: Json): Json[] {
  const keyOf = ({ name, in: location }: Json) =>
    `${location} ${location === "header" ? String(name).toLowerCase() : name}`;
  function byKey(list: unknown): Map<string, Json> {
    const parameters = new Map<string, Json>();
    for (const written of listOf(list)) {
      const parameter = normalizeParameter(bundle.follow(written), bundle);
      const earlier = parameters.get(keyOf(parameter));
      if (
        earlier &&
        canonicalJson([earlier.schema, earlier.required]) !== canonicalJson([parameter.schema, parameter.required])
      )
        bundle.problems.add("parameter", earlier, undefined, `${earlier.name}, because it is declared again`);
      parameters.set(keyOf(parameter), parameter);
    }
    return parameters;
  }
  return [...new Map([...byKey(item.parameters), ...byKey(operation.parameters)]).values()];
}

function encodingOf({ problems }: Bundle, source: Json, location: string): Encoding {
  const style = STYLES[location]?.find((name) => name.toLowerCase() === String(source.style).toLowerCase());
  if (source.style && !style) problems.add("value", source, "style", `style: ${source.style} in a ${location}`);
  return defined({
    style,
    explode: booleanOf(source.explode),
    allowReserved: booleanOf(source.allowReserved ?? source["x-multi-segment"]) || undefined,
  });
}

/** Whether a declared parameter becomes an argument. Reports one whose absence could matter. */
function isOffered({ problems }: Bundle, source: Json, path: string): boolean {
  const name = String(source.name);
  if (source.in === "path" && !pathNames(path).includes(name)) {
    problems.add("parameter", source, undefined, `${name}, because ${path} has no {${name}}`);
    return false;
  }
  if (source.in !== "header") return true;
  if (FORBIDDEN_HEADER.test(name) && source.required)
    problems.add("parameter", source, undefined, `${name}, because an agent may not set this header`);
  return !AUTOMATIC_HEADER.test(name) && !FORBIDDEN_HEADER.test(name);
}

function parameterFrom(compiler: SchemaCompiler, source: Json): Parameter {
  const [name, location] = [stringOf(String(source.name ?? "")), String(source.in)];
  if (!name || !Object.hasOwn(STYLES, location))
    throw new UnusableOperationError(
      `its parameter ${name ?? "without a name"} stands in "${location}", which is not supported`,
    );
  if (location === "header" && !/^[\w!#$%&'*+.^`|~-]+$/.test(name))
    throw new UnusableOperationError(`"${name}" is no valid header name`);
  const [mediaType, media] = Object.entries(recordOf(source.content))[0] ?? [];
  const { description, ...schema } = compiler.convert(recordOf(media).schema ?? source.schema);
  return defined({
    name,
    in: location as Parameter["in"],
    required: location === "path" || source.required === true || undefined,
    description: shortText(source.description) ?? description,
    deprecated: source.deprecated === true || undefined,
    schema: defined({ ...schema, example: schema.example ?? compiler.convert({ example: source.example }).example }),
    mediaType,
    ...encodingOf(compiler.bundle, source, location),
  });
}

/** OpenAPI 3.2 can describe the whole query as one form. */
function spreadQuery(bundle: Bundle, source: Json): Json[] {
  if (source.in !== "querystring") return [source];
  const media = recordOf(recordOf(source.content)["application/x-www-form-urlencoded"]);
  const { properties, required } = bundle.follow(media.schema);
  if (!properties) throw new UnusableOperationError("its querystring parameter is not a form with named fields");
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
  if (new Set(inPath).size < inPath.length) throw new UnusableOperationError("its path names one value twice");
  const parameters = declared
    .flatMap((source) => spreadQuery(compiler.bundle, source))
    .filter((source) => isOffered(compiler.bundle, source, path))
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
  const { bundle } = compiler;
  const source = normalizeRequestBody(bundle.follow(given), bundle);
  const content = Object.entries(recordOf(source.content));
  if (content.length === 0) return undefined;
  const offers = content.flatMap(([type, each]) => {
    const media = normalizeMediaType(bundle.follow(each), bundle);
    const schema = compiler.convert(media.schema);
    compiler.closure([schema]);
    const flat = view(schema, compiler.table);
    const kind = kindOf(type.toLowerCase(), flat);
    if (!kind) return [];
    const fields = Object.values(flat.properties ?? {}).map((field) => view(field.items ?? field, compiler.table));
    const carriesFile = kind === "multipart" && fields.some(({ format }) => format === "binary");
    // A JSON Patch is a list of steps, so it fits only where the schema says so.
    const isUnsuitablePatch = type.includes("json-patch") && flat.type !== "array";
    const rank = carriesFile
      ? -2
      : type === "application/json"
        ? -1
        : PREFERENCE.indexOf(kind) + Number(isUnsuitablePatch) / 2;
    return [{ type, media, schema, flat, kind, rank }];
  });
  const [best] = offers.sort((a, b) => a.rank - b.rank);
  if (!best) {
    if (source.required) throw new UnusableOperationError(`its body is ${content[0]?.[0]}, which is not supported`);
    bundle.problems.add("body", source, "content", `${content[0]?.[0]}, which is not supported`);
    return undefined;
  }
  const { type, media, schema, flat, kind } = best;
  const encoding = mapValues(recordOf(media.encoding), (each) =>
    defined({ contentType: stringOf(recordOf(each).contentType), ...encodingOf(bundle, recordOf(each), "query") }),
  );
  if ((kind === "text" || kind === "binary") && Object.keys(flat.properties ?? {}).length > 0)
    bundle.problems.add("opaqueBody", recordOf(media.schema), undefined, type);
  const opaque: Schema = kind === "binary" ? { type: "string", format: "binary" } : { type: "string" };
  return defined({
    kind,
    mediaType: kind === "json" && type.includes("*") ? "application/json" : type,
    required: booleanOf(source.required ?? recordOf(media.schema).required) || undefined,
    description: shortText(source.description),
    schema: kind === "binary" || (kind === "text" && flat.type !== "string") ? opaque : schema,
    encoding: Object.keys(encoding).length > 0 ? encoding : undefined,
  });
}
