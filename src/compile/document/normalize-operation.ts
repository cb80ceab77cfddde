import { isRecord } from "../../base/json.ts";
import { asList, booleanOf, Keywords, readKeys } from "./keywords.ts";
import { SCHEMA_KEYWORDS } from "./normalize-schema.ts";
import { type Json, recordOf } from "./parse.ts";
import type { Bundle } from "./references.ts";

export const METHOD_KEYS = ["get", "head", "post", "put", "patch", "delete", "options", "trace", "query"];

const PATH_ITEM = new Keywords(
  [...METHOD_KEYS, "additionalOperations", "parameters", "servers"],
  ["summary", "description"],
);
const OPERATION = new Keywords(
  [
    "operationId",
    "tags",
    "parameters",
    "requestBody",
    "responses",
    "security",
    "servers",
    "deprecated",
    "consumes",
    "produces",
  ],
  ["summary", "description", "externalDocs", "callbacks", "schemes"],
);
const PARAMETER = new Keywords(
  [
    "name",
    "in",
    "required",
    "schema",
    "content",
    "style",
    "explode",
    "allowReserved",
    "collectionFormat",
    ...SCHEMA_KEYWORDS,
  ],
  ["title", "description", "example", "examples", "allowEmptyValue"],
);
const REQUEST_BODY = new Keywords(["content", "required", "schema"], ["description", "summary", "name", "in"]);
const MEDIA_TYPE = new Keywords(
  ["schema", "encoding", "required", ...SCHEMA_KEYWORDS],
  ["description", "example", "examples", "itemSchema", "itemEncoding", "prefixEncoding"],
);

const LIST_STYLES: Json = {
  csv: undefined,
  multi: undefined,
  ssv: "spaceDelimited",
  pipes: "pipeDelimited",
  tsv: "tabDelimited",
};

/** Reads a list of parameters. A single parameter that is written without the list is accepted too. */
function parameterList(value: unknown): unknown[] | undefined {
  if (Array.isArray(value)) return value;
  return isRecord(value) && (value.in || value.$ref) ? [value] : undefined;
}

export function normalizePathItem(written: Json, { problems }: Bundle): Json {
  const item = PATH_ITEM.normalize(written, problems);
  readKeys(item, ["parameters"], parameterList, problems);
  readKeys(item, ["servers"], asList, problems);
  return item;
}

export function normalizeOperation(written: Json, { problems }: Bundle): Json {
  const operation = OPERATION.normalize(written, problems);
  readKeys(operation, ["parameters"], parameterList, problems);
  readKeys(operation, ["tags", "security", "servers", "consumes", "produces"], asList, problems);
  readKeys(operation, ["deprecated"], booleanOf, problems);
  readKeys(operation, ["requestBody"], (body) => (isRecord(body) ? body : undefined), problems);
  return operation;
}

/** The `schema` of a parameter or media type, with any schema keywords that are written beside it. */
function schemaWithSiblings(holder: Json): unknown {
  const hasSiblings = SCHEMA_KEYWORDS.some((key) => key !== "deprecated" && holder[key] !== undefined);
  if (!hasSiblings) return holder.schema;
  // Starting from a copy of the holder keeps its line for warnings.
  const siblings = { ...holder };
  for (const key of Object.keys(siblings)) if (!SCHEMA_KEYWORDS.includes(key)) delete siblings[key];
  return { ...siblings, ...recordOf(holder.schema) };
}

function readSchema(holder: Json, { problems }: Bundle): void {
  readKeys(
    holder,
    ["schema"],
    (value) => (isRecord(value) || typeof value === "boolean" ? value : undefined),
    problems,
  );
  holder.schema = schemaWithSiblings(holder);
}

/** A parameter of any OpenAPI version in the form of OpenAPI 3, with its constraints under `schema`. */
export function normalizeParameter(written: Json, bundle: Bundle): Json {
  const { problems } = bundle;
  const parameter = PARAMETER.normalize(written, problems);
  readKeys(parameter, ["required", "deprecated", "explode", "allowReserved"], booleanOf, problems);
  readKeys(
    parameter,
    ["collectionFormat"],
    (name) => (Object.hasOwn(LIST_STYLES, String(name)) ? name : undefined),
    problems,
  );
  readSchema(parameter, bundle);
  const location = String(parameter.in).toLowerCase();
  parameter.in = location === "formdata" ? "formData" : location;
  const schema = recordOf(parameter.schema);
  parameter.required ??= booleanOf(schema.required);
  if (parameter.collectionFormat || (bundle.root.swagger && schema.type === "array")) {
    parameter.style ??= LIST_STYLES[String(parameter.collectionFormat)];
    parameter.explode ??= parameter.collectionFormat === "multi";
  }
  return parameter;
}

export function normalizeRequestBody(written: Json, bundle: Bundle): Json {
  const body = REQUEST_BODY.normalize(written, bundle.problems);
  readKeys(body, ["required"], booleanOf, bundle.problems);
  readKeys(body, ["content"], (content) => (isRecord(content) ? content : undefined), bundle.problems);
  // A schema that is given without any media type is taken for JSON.
  const schema = body.schema ?? recordOf(body.content).schema;
  if (schema && (!body.content || recordOf(body.content).schema)) body.content = { "application/json": { schema } };
  return body;
}

export function normalizeMediaType(written: Json, bundle: Bundle): Json {
  const media = MEDIA_TYPE.normalize(written, bundle.problems);
  readSchema(media, bundle);
  if (Array.isArray(media.required)) media.schema = { required: media.required, ...recordOf(media.schema) };
  return media;
}
