import type { Issue } from "../../base/failure.ts";
import { isRecord } from "../../base/json.ts";
import { keysOfPlace, schemaOfPlace } from "../../catalog/places.ts";
import type { Call, Input } from "../../policy/call.ts";

export const FIXED_VALUE = "no value: the gateway decides this one";

/** Many frameworks read `is_admin`, `IsAdmin` and `is-admin` as one name. */
export const foldAlias = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[-_\s]/g, "");

/** `options[force]` and `options.force` both name the field `force` of `options`. */
const segmentsOf = (name: string) =>
  foldAlias(name)
    .split(/[[\].]+/)
    .filter(Boolean);

/** The key paths in `value` that an upstream could read as the field at `wanted`. */
function pathsReadAs(value: unknown, wanted: string[]): string[][] {
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    const segments = segmentsOf(key);
    const agrees = segments.slice(0, wanted.length).every((segment, index) => segment === wanted[index]);
    if (segments.length === 0 || !agrees) return [];
    if (segments.length >= wanted.length) return [[key]];
    return pathsReadAs(item, wanted.slice(segments.length)).map((rest) => [key, ...rest]);
  });
}

/** Finds hidden and pinned values that were given under another spelling, which a free-form object would admit. */
export function aliasIssues({ operation, schemas }: Call, input: Input): Issue[] {
  return Object.entries(operation.rules ?? {}).flatMap(([place, { hidden, pin }]) => {
    if (!hidden && pin === undefined) return [];
    const [part, ...keys] = keysOfPlace(place);
    const isAlias = (found: string[]) => {
      const isSame = found.length === keys.length && found.every((key, index) => key === keys[index]);
      const foundPlace = [part, ...found].join(".");
      const isAnotherDeclared = foundPlace !== place && schemaOfPlace(operation, schemas, foundPlace) !== undefined;
      return !isSame && !isAnotherDeclared;
    };
    return pathsReadAs(input[part], keys.flatMap(segmentsOf))
      .filter(isAlias)
      .map((found) => ({ path: [part, ...found].join("."), code: "fixed", expected: FIXED_VALUE }));
  });
}
