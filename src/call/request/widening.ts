import type { Issue } from "../../base/failure.ts";
import { isRecord } from "../../base/json.ts";
import type { Route } from "../../catalog/format.ts";
import type { Call, Input } from "../../policy/call.ts";

// A write that loses its filter acts on every record. No document says which values are filters, so this errs toward
// refusing: a refusal costs one more call.

const FILTER_NAME = /^(ids|filters?|where|query|selector|criteria|conditions?|if-[\w-]+)$/i;
const ID_LIST = /[_-]ids$|[a-z]I[dD]s$/;
const BULK_ACTION = /(^|[^a-z])(bulk|batch|mass|all|delete|remove|purge|destroy|clear)(?![a-z])/;
/** An action on the records of a collection, as in `/tickets/close`. */
const COLLECTION_ACTION =
  /[a-z]s[/:.](close|reopen|resolve|cancel|void|expire|revoke|(un)?archive|approve|reject|(en|dis)able|(de)?activate|suspend|(un)?publish|(un)?lock|reset|retry|mark|move|(re)?assign|update)[\w-]*\/?$/i;
/** A field by which such an action is likely to choose its records. */
const SELECTING_FIELD = /(^|[_-])(id|status|state|type|before|after|since|until)$|[a-z](I[dD]|Status|Before|After)$/;

const namesOneRecord = ({ path }: Route) => /\}(\.\w+)?\/?$/.test(path);

function isBulkAction({ method, path }: Route): boolean {
  const lastSegment = path.split("/").findLast(Boolean) ?? "";
  const words = lastSegment.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
  return method === "DELETE" || BULK_ACTION.test(words);
}

/** Whether leaving out the value at `keys`, such as `["query", "status"]`, could make a write reach more records. */
export function omissionMayWiden(route: Route, [part, ...names]: string[]): boolean {
  if (route.effect === "read") return false;
  if (names.some((name) => FILTER_NAME.test(name))) return true;
  if (namesOneRecord(route)) return false;
  if (isBulkAction(route)) return part === "query" || part === "body";
  if (names.length === 1 && COLLECTION_ACTION.test(route.path) && SELECTING_FIELD.test(names[0] ?? "")) return true;
  // A POST to a collection creates a record. With a filter among its parameters it is an action on many.
  const mayFilter = part === "query" || (names.length === 1 && ID_LIST.test(names[0] ?? ""));
  return mayFilter && (route.method !== "POST" || !/s\/?$/.test(route.path));
}

export const wideningIssue = (keys: string[], got: unknown): Issue => ({
  path: keys.join("."),
  code: "empty",
  expected: "a value, because without one this write may reach more records. If that is meant, remove the argument",
  got,
});

/** The key paths of the empty lists and objects in `value`, which produce nothing in a query or a form. */
function emptyValues(value: unknown, keys: string[]): { keys: string[]; value: object }[] {
  if (!isRecord(value) && !Array.isArray(value)) return [];
  if (Object.keys(value).length === 0) return [{ keys, value }];
  return Array.isArray(value) ? [] : Object.entries(value).flatMap(([key, item]) => emptyValues(item, [...keys, key]));
}

/** An empty list vanishes from a URL or a form. A write is refused for that, and a read gets a warning. */
export function checkEmptyValues({ route, operation }: Call, input: Input, issues: Issue[], warnings: string[]): void {
  const isSentAsText = (name: string) =>
    operation.parameters.some((each) => each.in === "query" && each.name === name && each.mediaType);
  const isReported = (keys: string[]) => issues.some(({ path }) => path === keys.join("."));
  for (const [name, given] of Object.entries(input.query))
    for (const { keys, value } of emptyValues(given, ["query", name])) {
      if (isSentAsText(name) || isReported(keys)) continue;
      if (route.effect === "write") issues.push(wideningIssue(keys, value));
      else if (Array.isArray(value))
        warnings.push(`${keys.join(".")} is an empty list, which a URL cannot carry, so it did not filter anything.`);
    }
  // Most frameworks read `?status=` as no filter, even where the schema admits empty text.
  if (route.effect === "write" && (isBulkAction(route) || route.method !== "POST") && !namesOneRecord(route))
    for (const [name, given] of Object.entries(input.query))
      if (
        [given].flat().every((item) => item === "") &&
        !isReported(["query", name]) &&
        !isSentAsText(name) &&
        operation.rules?.[`query.${name}`]?.pin === undefined
      )
        issues.push(wideningIssue(["query", name], given));
  if (operation.body?.kind !== "form" && operation.body?.kind !== "multipart") return;
  for (const { keys, value } of emptyValues(input.body, ["body"]).filter(({ keys }) => keys.length > 1)) {
    if (omissionMayWiden(route, keys)) issues.push(wideningIssue(keys, value));
    else if (namesOneRecord(route))
      warnings.push(`${keys.join(".")} is empty, which a form cannot carry, so it is not sent and clears nothing.`);
  }
}
