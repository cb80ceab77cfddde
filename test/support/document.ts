export const string = { type: "string" };
export const integer = { type: "integer" };
export const object = (properties, required = []) => ({ type: "object", properties, required });
export const list = (items) => ({ type: "array", items });

export const parameter = (place, name, schema = string, rest = {}) => ({
  name,
  in: place,
  schema,
  ...(place === "path" && { required: true }),
  ...rest,
});
export const query = (...given) => parameter("query", ...given);

/** An OpenAPI operation. `body` and `reply` are schemas, of `bodyType` and `replyType`. */
export function operation({
  body,
  bodyType = "application/json",
  reply,
  replyType = "application/json",
  ...rest
} = {}) {
  return {
    ...(body && { requestBody: { required: true, content: { [bodyType]: { schema: body } } } }),
    responses: { 200: { description: "Done", content: { [replyType]: { schema: reply } } } },
    ...rest,
  };
}
