// The fields and headers that stand around a list, read as pairs of a folded name and a value.
import { LRUCache } from "lru-cache";
import { isBlank } from "../../base/expression.ts";
import { isRecord, textOf } from "../../base/json.ts";
import { foldName, pagingFieldOfHeader, WRAPPER } from "../../catalog/paging-names.ts";
import { type ReplyHeaders, withoutRepeats } from "../../upstream/decode/reply-headers.ts";
import { tryParseJson } from "../schema/json-text.ts";
import { relationOf } from "./rows.ts";

export type Field = [name: string, value: unknown];

export const asBoolean = (value: unknown) =>
  value === true || value === "true" ? true : value === false || value === "false" ? false : undefined;
/** A flag whose name is certain may also be written as a digit or a letter. */
export const asFlag = (value: unknown) =>
  /^(true|1|y|yes)$/i.test(textOf(value)) ? true : /^(false|0|n|no)$/i.test(textOf(value)) ? false : undefined;
export const isSet = (value: unknown) =>
  !isBlank(value) && ![false, 0, -1, "0", "false", "null"].includes(value as string);

/** An object's fields, with those of the paging objects inside it. */
export function fieldsOf(object: unknown, depth = 0): Field[] {
  if (!isRecord(object) || depth > 2) return [];
  return Object.entries(object).flatMap(([key, value]): Field[] => {
    const name = foldName(key.replace(/^\w+:/, ""));
    const links = /^links?$/.test(name) ? [value].flat().filter(relationOf) : [];
    if (links.length > 0) return links.filter((link) => relationOf(link) === "next").map((link) => ["nexturl", link]);
    if (!isRecord(value)) return [[name, value]];
    if (WRAPPER.test(name)) return fieldsOf(value, depth + 1);
    // Search engines write `total: { value, relation }`, where `gte` marks a lower bound.
    if (name === "total" && "relation" in value)
      return [["totalhits", value.relation === "gte" ? `${value.value}+` : value.value]];
    // They also report the shards that did not answer.
    if (name === "shards") return [["partialresults", Boolean(value.failed)]];
    // An empty XML element with attributes, such as `xsi:nil`, holds no cursor.
    if (/token$|cursor$|marker$/.test(name) && Object.keys(value).every((each) => each.startsWith("@")))
      return [[name, ""]];
    const inner = /^next(page)?$/.test(name) ? fieldsOf(value, depth + 1) : [];
    return [[name, value["#text"] ?? value], ...inner.map(([field, item]): Field => [`next${field}`, item])];
  });
}

export function urlIn(value: unknown): string | undefined {
  const url = isRecord(value) ? (value.href ?? value["@href"] ?? value.link ?? value.url) : value;
  return typeof url === "string" && /^(https?:\/\/|\/|\?|[\w./-]+\?\S+=)/.test(url) ? url : undefined;
}

// Every reply of an API has much the same headers, so what each name stands for is worked out once.
const fieldNames = new LRUCache<string, string>({
  max: 500,
  memoMethod: (header) => pagingFieldOfHeader(header) ?? "",
});

export function headerFields(headers: ReplyHeaders): Field[] {
  const fields: Field[] = [];
  for (const [header, value] of headers) {
    const name = fieldNames.memo(header);
    if (name === "pagination") fields.push(...fieldsOf(tryParseJson(withoutRepeats(value))));
    else if (name !== "") fields.push([name, withoutRepeats(value)]);
  }
  return fields;
}
