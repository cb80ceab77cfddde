import { isNumeric, isRecord, toDouble } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import { CURSOR, foldName, OFFSET, PAGE } from "../../catalog/paging-names.ts";
import { keysOfPlace, parameterAt, placeNamed } from "../../catalog/places.ts";
import type { Paging } from "../../config/results.ts";
import type { Call } from "../../policy/call.ts";

/** The values that turn a call into the request for another page, by place. */
export type Position = Record<string, unknown>;

export const pagingSettings = (call: Call): Paging => call.settings.paging || {};

/** The first offset or page number. */
export function firstNumber(call: Call): number {
  const { first, style } = pagingSettings(call);
  return first ?? (style === "page" ? 1 : 0);
}

/** The call as if its document had said that page numbers start at 0. */
export const countingFromZero = (call: Call): Call => ({
  ...call,
  settings: { ...call.settings, paging: { ...pagingSettings(call), first: 0 } },
});

/** Reads a count, which XML and headers give as text. */
export function countFrom(value: unknown): number | undefined {
  if (typeof value === "string" && /^\d{1,3}(,\d{3})+$/.test(value)) return Number(value.replaceAll(",", ""));
  const number = isNumeric(value) || (typeof value === "string" && value.trim() !== "") ? toDouble(value) : Number.NaN;
  return Number.isInteger(number) && number >= 0 ? number : undefined;
}

/** A setting names a parameter, or one field of an object parameter, as in `pageable.page`. */
function locate({ operation }: Call, name: string): { place: string; field?: string } {
  const place = placeNamed(name);
  const dot = name.lastIndexOf(".");
  if (dot < 0 || name.startsWith("body.") || parameterAt(operation, place)) return { place };
  return { place: placeNamed(name.slice(0, dot)), field: name.slice(dot + 1) };
}

const valueOfPlace = (call: Call, position: Position, place: string) =>
  position[place] ?? valueAt(call.input, keysOfPlace(place));

/** The value of a paging parameter in the request at `position`. */
export function parameterValue(call: Call, position: Position, name: string | undefined): unknown {
  if (!name) return undefined;
  const { place, field } = locate(call, name);
  return valueAt(valueOfPlace(call, position, place), field ? [field] : []);
}

export function withParameter(call: Call, position: Position, name: string, value: unknown): Position {
  const { place, field } = locate(call, name);
  const object = valueOfPlace(call, position, place);
  return { ...position, [place]: field ? { ...(isRecord(object) && object), [field]: value } : value };
}

/** The offset or page number of the request at `position`. */
export const numberAt = (call: Call, position: Position): number =>
  countFrom(parameterValue(call, position, pagingSettings(call).parameter)) ?? firstNumber(call);

/** How many rows the request at `position` asks for, where that is known. */
export function sizeAt(call: Call, position: Position): number | undefined {
  const { size, defaultSize } = pagingSettings(call);
  return countFrom(parameterValue(call, position, size)) || defaultSize;
}

/** Whether the request at `position` asks for the start of the list. */
export function isAtStart(call: Call, position: Position): boolean {
  const { style, parameter, size } = pagingSettings(call);
  if (style === "offset" || style === "page") return numberAt(call, position) <= firstNumber(call);
  const value = parameterValue(call, position, parameter) ?? "";
  if (style === "cursor") return value === "" || value === 0 || value === 1;
  if (!style && countFrom(value) !== 0 && countFrom(value) !== 1 && value !== "") return false;
  // A link can set any parameter, so only the usual names can be recognised.
  const query = Object.entries(call.input.query).map(([name, given]) => [foldName(name), given] as const);
  const skips = ([name, given]: (typeof query)[number]) =>
    PAGE.test(name)
      ? countFrom(given) !== 1 && given !== 0
      : OFFSET.test(name)
        ? Boolean(countFrom(given))
        : CURSOR.test(name);
  const sizePlace = size && locate(call, size).place;
  return Object.keys(position).every((place) => place === sizePlace) && !query.some(skips);
}

/** `start` with the largest page size. It is unchanged where the size is not the gateway's to choose. */
export function largestPageSize(call: Call, start: Position): Position {
  const { size, maxSize, style } = pagingSettings(call);
  if (!size || !maxSize) return start;
  const { place, field } = locate(call, size);
  const rule = call.operation.rules?.[place];
  const chosenByAgent = valueAt(call.request, [...keysOfPlace(place), ...(field ? [field] : [])]) ?? "";
  // With another size, the agent's page number would mean other rows.
  const dependsOnSize = style !== "offset" && style !== "cursor" && !isAtStart(call, start);
  if (chosenByAgent !== "" || dependsOnSize || rule?.pin !== undefined || rule?.hidden) return start;
  return withParameter(call, start, size, maxSize);
}

/** Whether pages are asked for by a row's or a page's number. */
export function isNumbered(call: Call): boolean {
  const { style } = pagingSettings(call);
  return style === "offset" || style === "page";
}
