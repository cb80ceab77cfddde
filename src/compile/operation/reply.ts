import type { Shape } from "../../catalog/operation.ts";
import { type Json, listOf, recordOf } from "../document/parse.ts";
import { type Bundle, UnusableOperationError } from "../document/references.ts";

export interface DeclaredReply {
  produces: string[];
  shape?: Shape;
  /** The lower-case names of its headers. */
  headers: string[];
}

const STREAM = /event-stream|stream=watch|\.(raw|multiplexed)-stream/;
const MAX_FIELDS = 45;
const MAX_LEVELS = 4;

export const isJsonType = (type: string): boolean => /^[^;]*[/+]json\s*(;|$)/i.test(type);

function flattened(bundle: Bundle, given: unknown, hops = 5): Json {
  const schema = bundle.tryFollow(given);
  const choice = listOf(schema.oneOf ?? schema.anyOf).find((branch) => recordOf(branch).type !== "null");
  const parts = hops === 0 ? [] : [...listOf(schema.allOf), ...(choice ? [choice] : [])];
  const all = [...parts.map((part) => flattened(bundle, part, hops - 1)), schema];
  return Object.assign({}, ...all, {
    properties: Object.assign({}, ...all.map(({ properties }) => recordOf(properties))),
  });
}

/** A short outline of a reply. It is built breadth first, so that the fields nearest the top are the ones that fit. */
function shapeOf(bundle: Bundle, root: unknown): Shape {
  const holder: Shape[] = [];
  const queue = [{ schema: root, level: 0, put: (shape: Shape): unknown => holder.push(shape) }];
  let remaining = MAX_FIELDS;
  for (const { schema: given, level, put } of queue) {
    const schema = flattened(bundle, given);
    const fields = Object.entries(recordOf(schema.properties));
    const type = String([schema.type].flat().find((name) => name !== "null") ?? (fields.length > 0 ? "object" : "any"));
    if ((type === "array" || schema.items) && level <= MAX_LEVELS) {
      const list: Shape[] = [];
      put(list);
      queue.push({ schema: schema.items, level: level + 0.5, put: (shape) => list.push(shape) });
    } else if (fields.length > 0 && level < MAX_LEVELS && (level < 2 || fields.length <= remaining)) {
      const shown = fields.slice(0, level === 0 ? MAX_FIELDS : Math.max(remaining, 8));
      const object: Record<string, Shape> = Object.fromEntries(shown.map(([name]) => [name, "any"]));
      if (shown.length < fields.length) object["…"] = `${fields.length - shown.length} more`;
      remaining -= shown.length;
      put(remaining < -MAX_FIELDS / 2 ? "object" : object);
      for (const [name, field] of shown)
        queue.push({ schema: field, level: level + 1, put: (shape) => Object.assign(object, { [name]: shape }) });
    } else put(type);
  }
  return holder[0] ?? "any";
}

/** Throws an `UnusableOperationError` for an operation that can only stream. */
export function replyOf(bundle: Bundle, operation: Json): DeclaredReply {
  const responses = recordOf(operation.responses);
  const successes = Object.keys(responses).filter((status) => status.startsWith("2"));
  const upgrades = "101" in responses || listOf(operation.schemes).some((scheme) => /^wss?$/.test(String(scheme)));
  const replies = successes.map((status) => bundle.tryFollow(responses[status]));
  const content = replies.flatMap((reply) => Object.entries(recordOf(reply.content)));
  const plain = content.filter(([type]) => !STREAM.test(type));
  if (upgrades && plain.length === 0)
    throw new UnusableOperationError("it only opens a WebSocket or another upgraded connection");
  if (
    content.length > 0 &&
    plain.length === 0 &&
    replies.every((reply) => Object.keys(recordOf(reply.content)).length > 0)
  )
    throw new UnusableOperationError("it only streams its reply, as server-sent events do");
  const json = plain.find(([type]) => type === "application/json") ?? plain.find(([type]) => isJsonType(type));
  const schema = recordOf((json ?? plain.find(([type]) => type === "*/*"))?.[1]).schema;
  return {
    produces: [...new Set([...(json ? [json] : []), ...plain].map(([type]) => type))],
    shape: schema ? shapeOf(bundle, schema) : undefined,
    headers: replies.flatMap(({ headers }) => Object.keys(recordOf(headers)).map((name) => name.toLowerCase())),
  };
}
