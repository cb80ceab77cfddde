import { type Json, listOf, recordOf, stringOf } from "./parse.ts";
import type { Bundle } from "./references.ts";

const DELIMITED: Json = { ssv: "spaceDelimited", pipes: "pipeDelimited", tsv: "tabDelimited" };
const FORM = "application/x-www-form-urlencoded";
const MULTIPART = "multipart/form-data";

function styleOf({ type, collectionFormat }: Json): Json {
  return type === "array" ? { style: DELIMITED[String(collectionFormat)], explode: collectionFormat === "multi" } : {};
}

const schemaOf = ({ name: _, in: __, required: ___, schema, ...keywords }: Json): Json => ({
  ...recordOf(schema),
  ...keywords,
});

function requestBody(parameters: Json[], consumes: string[]): Json | undefined {
  const body = parameters.find((parameter) => parameter.in === "body");
  if (body) {
    const types = consumes.length > 0 ? consumes : ["application/json"];
    return { ...body, content: Object.fromEntries(types.map((type) => [type, { schema: body.schema }])) };
  }
  const fields = parameters.filter((parameter) => parameter.in === "formData");
  if (fields.length === 0) return undefined;
  const required = fields.filter((field) => field.required === true).map(({ name }) => name);
  const multipart =
    fields.some(({ type }) => type === "file") || (consumes.includes(MULTIPART) && !consumes.includes(FORM));
  const byName = (make: (field: Json) => Json) => Object.fromEntries(fields.map((field) => [field.name, make(field)]));
  const media = { schema: { type: "object", properties: byName(schemaOf), required }, encoding: byName(styleOf) };
  return { required: required.length > 0, content: { [multipart ? MULTIPART : FORM]: media } };
}

export function swaggerServers({ host, basePath, schemes }: Json): Json[] {
  const scheme = listOf(schemes).includes("https") ? "https" : (listOf(schemes)[0] ?? "https");
  return [{ url: `${stringOf(host) ? `${scheme}://${host}` : ""}${stringOf(basePath) ?? "/"}` }];
}

/** One Swagger 2.0 operation as OpenAPI 3. Done one by one, so that a flaw stays with its operation. */
export function upgradeOperation(bundle: Bundle, operation: Json, parameters: Json[]): Json {
  const types = (key: string) => listOf(operation[key] ?? bundle.root[key]).map(String);
  const produces = types("produces").length > 0 ? types("produces") : ["application/json"];
  const responses = Object.entries(recordOf(operation.responses)).map(([status, given]) => {
    const response = bundle.tryFollow(given);
    const offered = response.schema ? produces : listOf(operation.produces);
    return [
      status,
      { ...response, content: Object.fromEntries(offered.map((type) => [type, { schema: response.schema }])) },
    ];
  });
  return {
    ...operation,
    parameters: parameters
      .filter((parameter) => parameter.in !== "body" && parameter.in !== "formData")
      .map((parameter) => ({ ...parameter, ...styleOf(parameter), schema: schemaOf(parameter) })),
    requestBody: requestBody(parameters, types("consumes")),
    responses: Object.fromEntries(responses),
  };
}
