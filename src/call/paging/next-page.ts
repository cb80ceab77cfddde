// Whether a reply leads to another page, and how to ask for it, in each style of paging.
import { evaluateOrNull, isBlank } from "../../base/expression.ts";
import { textOf } from "../../base/json.ts";
import { CURSOR, foldName, OFFSET, PAGE, START } from "../../catalog/paging-names.ts";
import type { Call } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { REDACTED, redact } from "../../upstream/decode/secrets.ts";
import { aliasIssues } from "../request/aliases.ts";
import { NO_INPUT } from "../request/from-values.ts";
import { isSet } from "./fields.ts";
import { countFrom, type Position, pagingSettings, parameterValue, withParameter } from "./position.ts";
import type { Rows } from "./rows.ts";
import type { Signs } from "./signs.ts";

export interface NextPage {
  /** What the upstream says about further pages: a flag, or a link or cursor that is present or absent. */
  more?: boolean;
  /** Where a cursor or a link leads. */
  next?: Position;
  /** The reply shows that page numbers start at 0. */
  countsFromZero?: boolean;
}

interface Page {
  position: Position;
  answer: Answer;
  rows?: Rows;
  signs: Signs;
  /** The reply's explicit yes or no to "does more follow?". */
  stated?: boolean;
  /** An earlier page led to this one. */
  isLater: boolean;
}

/** Whether a link may set this query parameter. Of those that configuration fixes, it may move only a hidden position. */
function linkMaySet(call: Call, name: string): boolean {
  const { parameter } = pagingSettings(call);
  const isPosition = name === parameter || [PAGE, OFFSET, CURSOR, START].some((each) => each.test(foldName(name)));
  const { hidden, pin } = call.operation.rules?.[`query.${name}`] ?? {};
  if (pin !== undefined || (hidden && !isPosition)) return false;
  return aliasIssues(call, { ...NO_INPUT, query: { [name]: "" } }).length === 0;
}

/** Only a link's query is used, so the next request stays on the operation's own origin and path. */
function linkedPosition(call: Call, target: string, { reply, secrets }: Answer): Position | undefined {
  const [from, to] = [new URL(reply.url), URL.parse(redact(target, secrets), reply.url)];
  const changed = [...new Set(to?.searchParams.keys())].flatMap((name) => {
    const values = to?.searchParams.getAll(name) ?? [];
    const same = JSON.stringify(values) === JSON.stringify(from.searchParams.getAll(name));
    return same || !linkMaySet(call, name) || values.some((value) => value.includes(REDACTED))
      ? []
      : [[`query.${name}`, values.length === 1 ? values[0] : values]];
  });
  return changed.length > 0 ? Object.fromEntries(changed) : undefined;
}

/** Some APIs give the cursor inside a URL for the next page. */
function cursorIn(value: unknown, parameter: string, { reply }: Answer): unknown {
  if (typeof value !== "string" || !value.includes("?")) return value;
  return URL.parse(value, reply.url)?.searchParams.get(parameter) ?? value;
}

/** The values of the request's query parameters and headers whose folded name matches. */
const sentAs = ({ input }: Call, pattern: RegExp): unknown[] =>
  Object.entries({ ...input.query, ...input.headers }).flatMap(([name, value]) =>
    pattern.test(foldName(name)) ? [value] : [],
  );

/** Whether a field mask, as in `fields=files(id)`, asks for the rows but not for the field that leads to the next page. */
function masksNextField(call: Call, { rows }: Page): boolean {
  const [list, field] = [rows?.keys[0], pagingSettings(call).next?.match(/\w+/)?.[0]];
  if (!list || !field) return false;
  return sentAs(call, /^(fields|\w*fieldmask)$/).some((mask) => {
    const names = [mask].flat().join().split(/\W+/).map(foldName);
    return names.includes(foldName(list)) && !names.includes(foldName(field));
  });
}

/** Whether the request reads backward. More rows then stand before the page, where a cursor for later rows cannot lead. */
function readsBackward(call: Call): boolean {
  const parameter = foldName(pagingSettings(call).parameter ?? "");
  const isTime = (value: unknown) => /^\d{4}-\d\d-\d\d/.test(textOf(value));
  return /^(starting)?after$/.test(parameter) && sentAs(call, /^(ending)?before$/).some((value) => !isTime(value));
}

function afterCursor(call: Call, page: Page, value: unknown): NextPage {
  const { position, answer, signs, stated } = page;
  if (stated && readsBackward(call)) return { more: true };
  const { parameter = "" } = pagingSettings(call);
  // Many APIs end with a cursor of 0 or -1.
  const hasCursor = stated ? !isBlank(value) && value !== false : isSet(value);
  const next = hasCursor ? withParameter(call, position, parameter, cursorIn(value, parameter, answer)) : undefined;
  return { next, more: stated ?? (hasCursor || signs.nextUrl !== undefined) };
}

/** The next number is calculated in progress.ts. */
function afterNumber(call: Call, { position, signs, stated }: Page): NextPage {
  const { style, first, parameter } = pagingSettings(call);
  const asked = countFrom(parameterValue(call, position, parameter)) ?? 0;
  const countsFromZero = style === "page" && first === undefined && signs.numberFromZero === asked;
  return { countsFromZero, more: stated ?? (signs.lacksNextPage ? false : undefined) };
}

/** The next value of a parameter that the document names without saying which field of the reply holds that value. */
function guessedPosition(call: Call, { position, answer, signs }: Page): Position | undefined {
  const { style, parameter } = pagingSettings(call);
  if (style || !parameter) return undefined;
  const sent = textOf(parameterValue(call, position, parameter));
  // A field may only repeat what was sent. And the agent gets the cursor in `next`, so it must not hold the credential.
  const isUsable = (text: string) => text !== sent && !redact(text, answer.secrets).includes(REDACTED);
  const cursor = signs.cursors.find((each) => isUsable(textOf(each)));
  return cursor === undefined ? undefined : withParameter(call, position, parameter, cursor);
}

export function nextPageOf(call: Call, page: Page): NextPage {
  const { position, answer, signs, stated, isLater } = page;
  const { style, next: expression } = pagingSettings(call);
  if (style === "offset" || style === "page") return afterNumber(call, page);
  const value = expression ? evaluateOrNull(expression, answer.data) : null;
  if (stated === undefined && isBlank(value) && !signs.namesNextPage && masksNextField(call, page)) return {};
  if (style === "cursor") return afterCursor(call, page, value);
  const url = typeof value === "string" && value !== "" ? value : signs.nextUrl;
  if (url) {
    const linked = linkedPosition(call, url, answer);
    return { more: stated ?? true, next: linked && { ...position, ...linked } };
  }
  const next = guessedPosition(call, page);
  if (next) return { more: stated ?? true, next };
  // A page that was reached through a link or cursor, and has none itself, is the last.
  const endsWithoutLink = style === "link" || signs.lacksNextPage || isLater;
  return { more: stated ?? (endsWithoutLink ? false : undefined) };
}
