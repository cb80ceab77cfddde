import type { Issue } from "../../base/failure.ts";
import { isRecord, nestsDeeperThan, own } from "../../base/json.ts";
import { valueAt, withValueAt } from "../../base/paths.ts";
import type { Target } from "../../catalog/catalog.ts";
import type { Parameter } from "../../catalog/operation.ts";
import { DELIMITERS, explodes } from "../../catalog/parameter-styles.ts";
import { keysOfPlace, PART_OF, placeOf } from "../../catalog/places.ts";
import { typesOf, view } from "../../catalog/schema-view.ts";
import type { Input } from "../../policy/call.ts";
import { Checker } from "../schema/checker.ts";
import { looksLikeJson, tryParseJson } from "../schema/json-text.ts";
import { isNullOrEmpty } from "../schema/scalars.ts";
import { omissionMayWiden, wideningIssue } from "./widening.ts";

const MAX_DECODED_LEVELS = 32;
const NULL_IN_MERGE_PATCH =
  "a value. Here null would delete the field, which the document does not allow. To keep the field, remove the argument";

/** Where a parameter is a list, accepts one value, JSON text, or text joined as it would be on the wire. */
export function asDeclared({ schemas }: Target, parameter: Parameter, value: unknown): unknown {
  const types = typesOf(view(parameter.schema, schemas));
  if (Array.isArray(value) || isNullOrEmpty(value) || !types.includes("array") || types.includes("string"))
    return value;
  if (typeof value !== "string") return [value];
  const parsed = value.startsWith("[") ? tryParseJson(value) : undefined;
  const joined = parameter.in === "header" || !explodes(parameter);
  return parsed ?? (joined ? value.split(DELIMITERS[parameter.style ?? "form"] ?? ",") : [value]);
}

function needsNormalizing(value: unknown): boolean {
  if (isRecord(value) || Array.isArray(value)) return Object.values(value).some(needsNormalizing);
  return isNullOrEmpty(value) || looksLikeJson(value);
}

function withoutNullFields(value: unknown): unknown {
  if (!isRecord(value)) return value;
  const fields = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(fields.map(([name, item]) => [name, withoutNullFields(item)]));
}

type OnOmitted = (keys: string[], blank: unknown) => void;

/**
 * Repeats on `given` two kinds of change that the checker made: decoded JSON text and omitted blanks. Scalars stay as
 * they were given, because a rule may still change which branch of a union applies to them.
 */
function withStructureOf(checked: unknown, given: unknown, keys: string[], onOmitted: OnOmitted): unknown {
  const wasDecoded = looksLikeJson(given) && (isRecord(checked) || Array.isArray(checked));
  const value = wasDecoded ? (tryParseJson(given) ?? given) : given;
  if (Array.isArray(value) && Array.isArray(checked))
    return value.map((item, index) => withStructureOf(checked[index], item, keys, onOmitted));
  if (!isRecord(value) || !isRecord(checked)) return value;
  const kept = Object.entries(value).flatMap(([name, item]) => {
    if (Object.hasOwn(checked, name)) return [[name, withStructureOf(checked[name], item, [...keys, name], onOmitted)]];
    onOmitted([...keys, name], item);
    return [];
  });
  return Object.fromEntries(kept);
}

/** Decodes the objects that hold a field with a rule, also where the schema would admit them as text. */
function decodeAlongRules({ operation }: Target, input: Input): Input {
  let decoded = input;
  for (const keys of Object.keys(operation.rules ?? {}).map(keysOfPlace))
    for (let length = 1; length < keys.length; length++) {
      const parent = valueAt(decoded, keys.slice(0, length));
      const parsed = looksLikeJson(parent) ? tryParseJson(parent) : undefined;
      if (isRecord(parsed) && !nestsDeeperThan(parsed, MAX_DECODED_LEVELS))
        decoded = withValueAt(decoded, keys.slice(0, length), parsed);
    }
  return decoded;
}

/**
 * Reads a request's values as they were meant, before any rule or guard sees them. Nested JSON text is decoded. With
 * `omitBlanks`, a `null` or `""` that the schema does not admit is left out; `issues` lists those that a write needs.
 */
export function normalize(target: Target, given: Input, omitBlanks: boolean): { input: Input; issues: Issue[] } {
  const issues: Issue[] = [];
  if (!needsNormalizing(given)) return { input: given, issues };
  const { operation, route, schemas, settings } = target;
  const checker = new Checker(schemas, settings.relax, { omitBlanks });
  const onOmitted: OnOmitted = (keys, blank) => {
    const place = keys.join(".");
    const rule = own(operation.rules, place);
    const gatewayDecides = rule?.hidden || rule?.pin !== undefined || operation.tenantPlaces?.includes(place);
    if (gatewayDecides) return;
    if (omissionMayWiden(route, keys)) issues.push(wideningIssue(keys, blank));
    else if (blank === null && keys[0] === "body" && operation.body?.mediaType.includes("merge-patch"))
      issues.push({ path: place, code: "type", expected: NULL_IN_MERGE_PATCH, got: blank });
  };

  const decoded = decodeAlongRules(target, given);
  const input = {
    ...decoded,
    query: { ...decoded.query },
    headers: { ...decoded.headers },
    cookies: { ...decoded.cookies },
  };
  for (const parameter of operation.parameters) {
    const part = PART_OF[parameter.in];
    const value = own(input[part], parameter.name);
    if (part === "path" || !needsNormalizing(value)) continue;
    const keys = [part, parameter.name];
    const checked = checker.check(parameter.schema, asDeclared(target, parameter, value), placeOf(parameter));
    // A URL or a header cannot carry null, even where the schema admits it.
    const isAdmitted = checked.issues.length === 0;
    if (isAdmitted ? value === null : omitBlanks && isNullOrEmpty(value)) {
      onOmitted(keys, value);
      delete input[part][parameter.name];
    } else {
      const carried = isAdmitted && !parameter.mediaType ? withoutNullFields(checked.value) : checked.value;
      input[part][parameter.name] = withStructureOf(carried, value, keys, onOmitted);
    }
  }
  if (operation.body && needsNormalizing(input.body)) {
    const checked = checker.check(operation.body.schema, input.body, "body", operation.body.kind);
    input.body = withStructureOf(checked.value, input.body, ["body"], onOmitted);
  }
  return { input, issues };
}
