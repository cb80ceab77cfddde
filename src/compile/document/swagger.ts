import { asList } from "./keywords.ts";
import { type Json, listOf, recordOf, stringOf } from "./parse.ts";
import type { Bundle } from "./references.ts";

const FORM = "application/x-www-form-urlencoded";
const MULTIPART = "multipart/form-data";

const isInBody = (parameter: Json) => parameter.in === "body" || parameter.in === "formData";
const fieldSchema = ({ schema, description }: Json): Json => ({ description, ...recordOf(schema) });
const fieldEncoding = ({ style, explode }: Json): Json => ({ style, explode });

function requestBody(bundle: Bundle, parameters: Json[], consumes: string[]): Json | undefined {
  const body = parameters.find((parameter) => parameter.in === "body");
  if (body) {
    for (const other of parameters.filter((each) => each !== body && isInBody(each)))
      bundle.problems.add("parameter", other, undefined, `${other.name}, because ${body.name} is the whole body`);
    const types = consumes.length > 0 ? consumes : ["application/json"];
    const content = Object.fromEntries(types.map((type) => [type, { schema: body.schema }]));
    return { required: body.required, description: body.description, content };
  }
  const fields = parameters.filter((parameter) => parameter.in === "formData");
  if (fields.length === 0) return undefined;
  const required = fields.filter((field) => field.required === true).map(({ name }) => name);
  const multipart =
    fields.some(({ schema }) => recordOf(schema).type === "file") ||
    (consumes.includes(MULTIPART) && !consumes.includes(FORM));
  const byName = (make: (field: Json) => Json) => Object.fromEntries(fields.map((field) => [field.name, make(field)]));
  const media = {
    schema: { type: "object", properties: byName(fieldSchema), required },
    encoding: byName(fieldEncoding),
  };
  return { required: required.length > 0, content: { [multipart ? MULTIPART : FORM]: media } };
}

export function swaggerServers({ host, basePath, schemes }: Json): Json[] {
  const scheme = listOf(schemes).includes("https") ? "https" : (listOf(schemes)[0] ?? "https");
  return [{ url: `${stringOf(host) ? `${scheme}://${host}` : ""}${stringOf(basePath) ?? "/"}` }];
}

/** Converts one Swagger 2.0 operation to OpenAPI 3. `parameters` are already normalized. */
export function upgradeOperation(bundle: Bundle, operation: Json, parameters: Json[]): Json {
  const types = (key: string) => asList(operation[key] ?? bundle.root[key] ?? []).map(String);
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
    parameters: parameters.filter((parameter) => !isInBody(parameter)),
    requestBody: requestBody(bundle, parameters, types("consumes")) ?? operation.requestBody,
    responses: Object.fromEntries(responses),
  };
}
