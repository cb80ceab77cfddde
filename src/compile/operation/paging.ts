import { isRecord, toDouble } from "../../base/json.ts";
import type { Operation, SchemaTable, Shape } from "../../catalog/operation.ts";
import { placeNamed, schemaOfPlace } from "../../catalog/places.ts";
import { view } from "../../catalog/schema-view.ts";
import type { Paging } from "../../config/results.ts";
import type { Settings } from "../../config/settings.ts";

// Names are compared in lower case, without separators.
const OFFSET = /^(page)?(offset|skip|startat)$/;
const PAGE = /^page(number|num|no)?$/;
const CURSOR = /^(?!token$)(page|next|start|continuation|pagination|nextpage)?(cursor|token|marker|after)$|^continue$/;
const SIZE = /^(page)?(limit|size)$|^(perpage|maxresults|count|top|maxitems|take)$/;
const NEXT = /^(next(page)?(cursor|token|marker)|continuationtoken|endcursor|continue|next|after|cursor)$/;
const NEXT_URL = /^(next(page)?(url|uri|link|href)|odatanextlink|next|nextpage)$/;
const TOTAL = /^total(count|results|items|records|entries|elements|size)?$/;
const PAGE_COUNT = /^(totalpages|pagecount|lastpage)$/;
const MORE = /^(hasmore|hasnext(page)?|more)$/;
const WRAPPER = /^(meta(data)?|paging|pagination|pageinfo|page|links|responsemetadata|cursors?)$/;
const ROWS = /^(items|data|results?|records|entries|values?|rows|list|content|elements|hits)$/;
const INCIDENTAL =
  /^(ok|object|kind|apiversion|status|success|url|href|self|previous|prev|incompleteresults|firstid|lastid|etag)$/;

const folded = (name: string) => name.toLowerCase().replace(/[^a-z\d]/g, "");
const fieldsOf = (shape: Shape | undefined) => (isRecord(shape) ? Object.entries(shape) : []);
const quoted = (keys: string[]) => keys.map((key) => (/^[a-z_]\w*$/i.test(key) ? key : JSON.stringify(key))).join(".");

/** JMESPath to a scalar of this name, at the top of the reply or in its paging object. */
function findField(reply: Shape | undefined, name: RegExp, type?: string): string | undefined {
  const wrapped = fieldsOf(reply).filter(([key]) => WRAPPER.test(folded(key)));
  const candidates = [
    ...fieldsOf(reply).map(([key, shape]) => ({ keys: [key], shape })),
    ...wrapped.flatMap(([outer, inner]) => fieldsOf(inner).map(([key, shape]) => ({ keys: [outer, key], shape }))),
  ];
  const fitting = candidates.filter(
    ({ keys, shape }) =>
      typeof shape === "string" &&
      shape !== "object" &&
      (!type || shape === type) &&
      name.test(folded(keys.at(-1) ?? "")),
  );
  const best = fitting.find(({ keys }) => /next/i.test(keys.join())) ?? fitting[0];
  return best && quoted(best.keys);
}

/** Where the list stands, for a reply that is little else. A record that merely has a list is no list. */
function rowsIn(reply: Shape | undefined, paged: boolean): string | undefined {
  if (Array.isArray(reply)) return "";
  const fields = fieldsOf(reply).filter(([key]) => !/^(errors|warnings|links|order|included)$/i.test(key));
  const lists = fields.filter(([, shape]) => Array.isArray(shape)).map(([key]) => key);
  if (paged) return lists.length === 1 ? lists[0] : lists.find((key) => ROWS.test(folded(key)));
  const aside = [OFFSET, SIZE, NEXT, NEXT_URL, TOTAL, PAGE_COUNT, MORE, WRAPPER, INCIDENTAL];
  const bare = fields.every(([key]) => lists.includes(key) || aside.some((name) => name.test(folded(key))));
  return lists.length === 1 && bare ? lists[0] : undefined;
}

function detectStyle(
  operation: Operation,
  named: (name: RegExp, type?: string) => string | undefined,
  replyHeaders: string[],
): Paging | undefined {
  const { reply } = operation;
  if (replyHeaders.includes("link")) return { style: "link" };
  const next = findField(reply, NEXT);
  // A bare `token` is more often a credential.
  const cursor = named(CURSOR) ?? (/token/i.test(next ?? "") ? named(/^token$/) : undefined);
  const [offset, page] = [named(OFFSET), named(PAGE)];
  if (cursor && next) return { style: "cursor", parameter: cursor, next };
  // `page` and `start` are numbers in most APIs and cursors in some.
  const token = named(/^(page|start)$/, "string");
  const nextToken = findField(reply, /^next(page)?$/, "string");
  if (token && nextToken) return { style: "cursor", parameter: token, next: nextToken };
  const rows = rowsIn(reply, true);
  const last = rows === undefined ? undefined : `${quoted(rows ? [rows] : [])}[-1].id`;
  const after = named(/^(starting)?after$/);
  if (after && last && findField(reply, MORE))
    return { style: "cursor", parameter: after, next: findField(reply, /^lastid$/) ?? last };
  const url = findField(reply, NEXT_URL, "string");
  if (url && cursor) return { style: "link", next: url };
  if (reply !== undefined && rows === undefined && !findField(reply, TOTAL)) return undefined;
  if (offset) return { style: "offset", parameter: offset };
  if (page) return { style: "page", parameter: page, pageCount: findField(reply, PAGE_COUNT) };
  return url ? { style: "link", next: url } : undefined;
}

export const takesPosition = ({ parameters }: Operation): boolean =>
  parameters.some((each) => each.in === "query" && [OFFSET, PAGE, CURSOR].some((name) => name.test(folded(each.name))));

/** The operation's paging and rows: configured where that fits it, and detected for the rest. */
export function pagingOf(
  operation: Operation,
  schemas: SchemaTable,
  settings: Settings,
  replyHeaders: string[],
): Settings {
  const { paging: given = {}, rows } = settings;
  const schemaOf = (name?: string) => (name ? schemaOfPlace(operation, schemas, placeNamed(name)) : undefined);
  const bodyFields = Object.keys(view(operation.body?.schema ?? {}, schemas).properties ?? {});
  const names = [
    ...operation.parameters.filter((each) => each.in === "query").map(({ name }) => name),
    ...bodyFields.map((name) => `body.${name}`),
  ];
  const named = (pattern: RegExp, type?: string) =>
    names.find(
      (name) =>
        pattern.test(folded(name.replace(/^body\./, ""))) && (!type || [schemaOf(name)?.type].flat()[0] === type),
    );
  const configured = given && (given.style === "link" || schemaOf(given.parameter)) ? given : undefined;
  const detected = detectStyle(operation, named, replyHeaders);
  const size = given && schemaOf(given.size) ? given.size : named(SIZE);
  const total = findField(operation.reply, TOTAL);
  // A list that can be cut short but not continued must still not pass for whole.
  const mayBeList = operation.reply === undefined || (rows ?? rowsIn(operation.reply, false)) !== undefined;
  const capped = (size || total) && mayBeList ? {} : undefined;
  const chosen: Paging | undefined = configured?.style ? configured : (detected ?? capped);
  if (given === false || !chosen) return { paging: false, rows: rows ?? rowsIn(operation.reply, false) };
  const start = schemaOf(chosen.parameter);
  const lowest = toDouble(start?.default ?? start?.minimum);
  const paging = {
    total,
    more: findField(operation.reply, MORE, "boolean"),
    first: lowest === 1 || (chosen.style === "page" && lowest === 0) ? lowest : undefined,
    ...(!given.style && !given.parameter && given),
    ...chosen,
    ...configured,
    size,
    defaultSize: given.defaultSize ?? (toDouble(schemaOf(size)?.default) || undefined),
  };
  return { paging, rows: rows ?? rowsIn(operation.reply, true) };
}
