// Signs that a list is cut short, where nothing says how to ask for the rest.
import { isRecord, textOf } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import { foldName, MORE, NEXT_TOKEN, NEXT_URL, NOT_ROWS, SIZE, TOTAL } from "../../catalog/paging-names.ts";
import { asFlag, type Field, fieldsOf, isSet, urlIn } from "./fields.ts";
import { countFrom } from "./position.ts";
import { isBareList, isSumOfRows, listsIn, type Rows } from "./rows.ts";

const LIKE_CURSOR = /^(next(?!sync)\w*(id|key|index|token)|(last|scroll)?cursor|bookmark|marker|scrollid|remaining)$/;

const moreFlagOf = (parent: Record<string, unknown>) =>
  parent.has_more ?? parent.hasMore ?? valueAt(parent, ["pageInfo", "hasNextPage"]);

/** Whether `parent` says outright that its list `name` goes on. A total is no such sign, because it may be an amount. */
const saysListGoesOn = (parent: Record<string, unknown>, name: string): boolean =>
  moreFlagOf(parent) === true || Boolean(parent[`${name}@odata.nextLink`]);

/** Whether `record` may hold only a part of its list `name`. Sending that back would delete the rest, so a weak sign counts. */
export function mayHoldPartOfList(record: Record<string, unknown>, name: string): boolean {
  const [items, list] = [record[name] as unknown[], foldName(name)];
  const flags = ["hasmore", "truncated", "istruncated", `${list}truncated`, `${list}hasmore`, `hasmore${list}`];
  const counts = [`${list}count`, `${list.replace(/s$/, "")}count`, `${list}totalcount`, `${list}odatacount`];
  // A cart's count of items is often the sum of their quantities.
  const units = items.reduce(
    (sum: number, item) => sum + (countFrom(valueAt(item, ["quantity"]) ?? valueAt(item, ["qty"])) ?? 0),
    0,
  );
  function isSign([key, value]: Field): boolean {
    const count = counts.includes(foldName(key)) ? (countFrom(value) ?? 0) : 0;
    return (count > items.length && count !== units) || (flags.includes(foldName(key)) && asFlag(value) === true);
  }
  return saysListGoesOn(record, name) || Object.entries(record).some(isSign);
}

/** Whether `parent` says that its list `name` holds only the first of its rows, as an invoice may of its lines. */
export function isCutShort(parent: Record<string, unknown>, name: string): boolean {
  if (saysListGoesOn(parent, name)) return true;
  if (moreFlagOf(parent) === false || !isBareList(parent, [name])) return false;
  const items = parent[name] as unknown[];
  return fieldsOf(parent).some(([field, value]) => {
    if (MORE.test(field)) return asFlag(value);
    if (!TOTAL.test(field)) return NEXT_TOKEN.test(field) ? isSet(value) : NEXT_URL.test(field) && urlIn(value);
    const total = countFrom(value) ?? 0;
    return total > items.length && !isSumOfRows(total, items);
  });
}

/** Whether a reply that is not one record holds such a list, as the answer to a query for several lists may. */
export function holdsCutList(data: unknown): boolean {
  if (!isRecord(data) || ("id" in data && !("jsonrpc" in data))) return false;
  return listsIn(data).some(
    ({ keys }) =>
      keys.length > 1 && isCutShort(valueAt(data, keys.slice(0, -1)) as Record<string, unknown>, keys.at(-1) ?? ""),
  );
}

/** Whether the only row is itself a page that says that it has more, as in `[{ items, has_more: true }]`. */
export function wrapsCutList({ items }: Rows): boolean {
  const [page] = items;
  if (items.length !== 1 || !isRecord(page)) return false;
  return Object.keys(page).some(
    (name) => Array.isArray(page[name]) && isBareList(page, [name]) && isCutShort(page, name),
  );
}

/** Whether a field of no exactly known name suggests that the list at `keys` goes on. */
function suggestsMore([name, value]: Field, keys: string[], items: unknown[]): boolean {
  const { length } = items;
  const count = countFrom(value);
  if (LIKE_CURSOR.test(name)) return isSet(value);
  if (TOTAL.test(name) && count === undefined) return /^[\d,]+\+$/.test(textOf(value));
  if (name === "summary") return (countFrom(valueAt(value, ["total_count"])) ?? 0) > length;
  if (name === "offset") return isSet(value) && count === undefined;
  if (SIZE.test(name) && /limit|page/.test(name)) return count === length;
  const counted = name.replace(/^(total|num)|(total|count)$/g, "");
  const isOfRows =
    /^(results|records|items|rows|hits|entries)(available|found|matched)?$/.test(counted) ||
    (counted !== name && counted !== "" && foldName(keys.join()).includes(counted));
  return isOfRows && count !== undefined && count > length && !isSumOfRows(count, items);
}

/** A list that comes straight from a database query may repeat its total in every row. */
function hasTotalInRows(items: unknown[]): boolean {
  return Object.entries(isRecord(items[0]) ? items[0] : {}).some(
    ([key, value]) =>
      /^total_?(count|rows|records)$/i.test(key) &&
      (countFrom(value) ?? 0) > items.length &&
      valueAt(items.at(-1), [key]) === value,
  );
}

/** Whether a list that is as long as a page has a weak sign of more, among `fields` or in its rows. */
export const looksCapped = (fields: Field[], keys: string[], items: unknown[]): boolean =>
  hasTotalInRows(items) || fields.some((field) => suggestsMore(field, keys, items));

/** Whether the rows fill a page of `size` only together with the records beside them, as files do with folders. */
export function sharesFullPage(data: unknown, { keys, items }: Rows, size = 0): boolean {
  if (keys.length === 0 || items.length >= size) return false;
  const lengths = Object.entries(valueAt(data, keys.slice(0, -1)) ?? {}).map(([name, value]) =>
    Array.isArray(value) && isRecord(value[0]) && !NOT_ROWS.test(foldName(name)) ? value.length : 0,
  );
  return lengths.reduce((sum, length) => sum + length, 0) === size;
}
