import { isRecord, toDouble } from "../../base/json.ts";
import type { Operation, Schema, SchemaTable, Shape } from "../../catalog/operation.ts";
import {
  CONTENT,
  CURSOR,
  describesList,
  foldName,
  MORE,
  NEXT,
  NEXT_TOKEN,
  NEXT_URL,
  NOT_ROWS,
  OFFSET,
  PAGE,
  PAGE_COUNT,
  ROWS,
  SIZE,
  START,
  TOTAL,
  WRAPPER,
} from "../../catalog/paging-names.ts";
import { placeNamed, schemaOfPlace } from "../../catalog/places.ts";
import { schemaAt, view } from "../../catalog/schema-view.ts";
import type { Paging } from "../../config/results.ts";
import type { Settings } from "../../config/settings.ts";

// An object parameter that holds the position and size, such as Spring's `pageable`.
const PAGING_OBJECT = /^(pageable|page|paging|pagination|pagerequest|options)$/;
// What a document says of a size or a position whose name is not a usual one.
const SIZE_PROSE =
  /page size|per page|max(imum)? (number of )?(results|records|rows)|number of (results|items|records|rows|entries) (to|returned)|(取得|最大|表示)件数/i;
const POSITION_PROSE = /paginat|\bpaging|page (number|index)|ページ番号/i;
// A larger maximum is the limit of an integer type, and no page size.
const MAX_PLAUSIBLE_SIZE = 10_000;

const fieldsOf = (shape: Shape | undefined) => (isRecord(shape) ? Object.entries(shape) : []);
const quoted = (keys: string[]) => keys.map((key) => (/^[a-z_]\w*$/i.test(key) ? key : JSON.stringify(key))).join(".");

/** JMESPath to a scalar of this name, at the top of the reply or in its paging object. */
function findField(reply: Shape | undefined, name: RegExp, type?: string): string | undefined {
  const wrapped = fieldsOf(reply).filter(([key]) => WRAPPER.test(foldName(key)));
  const candidates = [
    ...fieldsOf(reply).map(([key, shape]) => ({ keys: [key], shape })),
    ...wrapped.flatMap(([outer, inner]) => fieldsOf(inner).map(([key, shape]) => ({ keys: [outer, key], shape }))),
  ];
  const fitting = candidates.filter(
    ({ keys, shape }) =>
      typeof shape === "string" &&
      shape !== "object" &&
      (!type || shape === type) &&
      name.test(foldName(keys.at(-1) ?? "")),
  );
  const best = fitting.find(({ keys }) => /next/i.test(keys.join())) ?? fitting[0];
  return best && quoted(best.keys);
}

/** The list that the path ends in, as `/threads` and `/threads/search` end in `threads`. */
function listNamedByPath(lists: string[], path: string): string | undefined {
  const lastSegment = foldName(
    path
      .replace(/(\/(search|list))?\/?$/, "")
      .split("/")
      .at(-1) ?? "",
  );
  return lists.find((key) => foldName(key) === lastSegment);
}

/** Where the list stands, for a reply that is little else. A record that merely has a list is no list. */
function rowsIn(reply: Shape | undefined, paged: boolean, path = ""): string | undefined {
  if (Array.isArray(reply)) return "";
  const fields = fieldsOf(reply).filter(([key]) => !NOT_ROWS.test(foldName(key)));
  const lists = fields.filter(([, shape]) => Array.isArray(shape)).map(([key]) => key);
  // The rows may stand inside such an object instead. Only a reply can show that.
  const hasContent = fields.some(
    ([key, shape]) => CONTENT.test(foldName(key)) && fieldsOf(shape).some(([, inner]) => Array.isArray(inner)),
  );
  if (paged) {
    if (lists.length === 1 && !hasContent) return lists[0];
    const usual = lists.find((key) => ROWS.test(foldName(key)));
    return usual ?? (hasContent ? undefined : listNamedByPath(lists, path));
  }
  const bare = fields.every(([key]) => lists.includes(key) || describesList(key));
  return lists.length === 1 && bare ? lists[0] : undefined;
}

/** Whether the reply can hold a list at any depth. A shape that is only a type's name, as for CSV, says nothing. */
function mayHoldList(reply: Shape | undefined): boolean {
  const holdsList = (shape: Shape): boolean =>
    Array.isArray(shape) || shape === "object" || fieldsOf(shape).some(([, inner]) => holdsList(inner));
  return reply === undefined || typeof reply === "string" || holdsList(reply);
}

/** Whether the reply is only wrappers around a list, as in `{ data: { items: [] } }` and most XML. */
function wrapsList(reply: Shape | undefined): boolean {
  const [content, ...others] = fieldsOf(reply).filter(([key]) => !describesList(key));
  return (
    content !== undefined && others.length === 0 && (rowsIn(content[1], false) !== undefined || wrapsList(content[1]))
  );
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
  // An OData service that gives a next link may refuse `$skip`.
  if (url && (cursor || /odata/i.test(url))) return { style: "link", next: url };
  const [position, nextPosition] = [cursor ?? named(START), findField(reply, NEXT_TOKEN)];
  if (position && nextPosition && !offset && !page) return { style: "cursor", parameter: position, next: nextPosition };
  // An offset that is text in both the request and the reply, with no total to count towards, is a cursor.
  const [textOffset, nextOffset] = [named(OFFSET, "string"), findField(reply, /^(next)?offset$/, "string")];
  if (textOffset && nextOffset && !findField(reply, TOTAL) && !findField(reply, SIZE))
    return { style: "cursor", parameter: textOffset, next: nextOffset };
  if (!mayHoldList(reply) && !findField(reply, TOTAL)) return undefined;
  if (offset) return { style: "offset", parameter: offset };
  if (page) return { style: "page", parameter: page, pageCount: findField(reply, PAGE_COUNT) };
  return url ? { style: "link", next: url } : undefined;
}

function largestValue(schema: Schema | undefined): number | undefined {
  const largest = schema?.enum ? Math.max(...schema.enum.map(toDouble)) : toDouble(schema?.maximum);
  return largest >= 1 && largest <= MAX_PLAUSIBLE_SIZE ? Math.floor(largest) : undefined;
}

export const takesPosition = ({ parameters }: Operation): boolean =>
  parameters.some(
    (each) => each.in === "query" && [OFFSET, PAGE, CURSOR].some((name) => name.test(foldName(each.name))),
  );

/** The operation's paging and rows: configured where that fits it, and detected for the rest. */
export function pagingOf(
  path: string,
  operation: Operation,
  schemas: SchemaTable,
  settings: Settings,
  replyHeaders: string[],
  hasOwnPaging = false,
): Settings {
  const { paging: given = {}, rows } = settings;
  const schemaOf = (name?: string) => {
    if (!name) return undefined;
    const [object = "", ...fields] = name.split(".");
    const declared = (parameter: string) => schemaOfPlace(operation, schemas, placeNamed(parameter));
    const schema = declared(name) ?? (fields.length > 0 ? schemaAt(declared(object), fields, schemas) : undefined);
    return schema && view(schema, schemas);
  };
  const fieldNames = (schema: Schema | undefined) => Object.keys(view(schema ?? {}, schemas).properties ?? {});
  const query = operation.parameters.filter((each) => each.in === "query");
  // Each candidate is a setting's name for a parameter, and the word by which it is recognised.
  const outer = [
    ...query.map(({ name }) => ({ name, word: name })),
    ...query.flatMap(({ name }) => {
      // A flattened object, as in `pagination[limit]` or `criteria.pageSize`.
      const [, object = "", word = ""] = /^(\w+)[.[](\w+)\]?$/.exec(name) ?? [];
      return PAGING_OBJECT.test(foldName(object)) || /page/i.test(word) ? [{ name, word }] : [];
    }),
    ...fieldNames(operation.body?.schema).map((field) => ({ name: `body.${field}`, word: field })),
    ...operation.parameters
      .filter((each) => each.in === "header" && !each.supplied)
      .map(({ name }) => ({ name: `headers.${name}`, word: name.replace(/^x-/i, "") })),
  ];
  const candidates = [
    ...outer,
    ...outer
      .filter(({ word }) => PAGING_OBJECT.test(foldName(word)))
      .flatMap(({ name }) =>
        fieldNames(schemaOf(name)).map((field) => ({
          name: `${name}.${field}`,
          word: field === "number" ? "page" : field,
        })),
      ),
  ].filter(({ name }) => fieldNames(schemaOf(name)).length === 0);
  const describedAs = (prose: RegExp, except?: string) =>
    query.find(
      ({ name, description = "" }) => name !== except && schemaOf(name)?.type === "integer" && prose.test(description),
    )?.name;
  const named = (pattern: RegExp, type?: string) =>
    candidates.find(
      ({ name, word }) => pattern.test(foldName(word)) && (!type || [schemaOf(name)?.type].flat()[0] === type),
    )?.name;
  const configured = given && (given.style === "link" || schemaOf(given.parameter)) ? given : undefined;
  const detected = detectStyle(operation, named, replyHeaders);
  const size = given && schemaOf(given.size) ? given.size : (named(SIZE) ?? describedAs(SIZE_PROSE));
  const total = findField(operation.reply, TOTAL);
  // A list without a next-page parameter still needs settings, or a truncated reply would count as whole.
  const { reply } = operation;
  const isList = !isRecord(reply) || (rows ?? rowsIn(reply, false)) !== undefined || wrapsList(reply);
  // The Worker looks in each reply for the value of this parameter. A date is a filter, whatever its name.
  const position = [named(CURSOR), named(START), size && named(/^start$/), describedAs(POSITION_PROSE, size)].find(
    (name) => name && !schemaOf(name)?.format?.startsWith("date"),
  );
  // A size and a cursor together show a list, even where the document leaves the list out of the reply.
  const takesPages = Boolean(size && named(CURSOR));
  const mayBeList =
    isList || ((takesPages || mayHoldList(reply)) && !fieldsOf(reply).some(([key]) => foldName(key) === "id"));
  // Only the owner can know of a cap that the document does not mention.
  const hasStatedCap = hasOwnPaging && given && given.defaultSize !== undefined;
  const capped =
    ((size || position || hasStatedCap) && mayBeList) || (total && isList) ? { parameter: position } : undefined;
  const chosen: Paging | undefined = configured?.style ? configured : (detected ?? capped);
  if (given === false || !chosen) return { paging: false, rows: rows ?? rowsIn(operation.reply, false) };
  const start = schemaOf(chosen.parameter);
  // Spring counts pages from 0.
  const lowest = toDouble(start?.default ?? start?.minimum ?? (chosen.parameter === "pageable.page" ? 0 : undefined));
  const paging = {
    total,
    more: findField(operation.reply, MORE, "boolean"),
    first: lowest === 1 || (chosen.style === "page" && lowest === 0) ? lowest : undefined,
    ...(!given.style && !given.parameter && given),
    ...chosen,
    ...configured,
    size,
    defaultSize: given.defaultSize ?? (toDouble(schemaOf(size)?.default) || undefined),
    maxSize: given.maxSize ?? largestValue(schemaOf(size)),
  };
  return { paging, rows: rows ?? rowsIn(operation.reply, true, path) };
}
