import { canonicalJson, isRecord, textOf, toDouble } from "../base/json.ts";
import { routeKey } from "../catalog/format.ts";
import type { Schema, SchemaTable, Shape } from "../catalog/operation.ts";
import { placeOf } from "../catalog/places.ts";
import { branchesOf, typesOf, view } from "../catalog/schema-view.ts";
import type { CompiledOperation, CompiledService } from "./compilation.ts";
import { changedValues } from "./mcp/changes.ts";

export interface Difference {
  text: string;
  /** A call that worked before may now be refused, go elsewhere, or find less. */
  breaking: boolean;
}

export interface OperationChange {
  service: string;
  operation: string;
  change: "added" | "removed" | "changed";
  breaking: boolean;
  details: Difference[];
}

type Field = Schema & { isRequired: boolean };

const MAX_LEVELS = 6;
const MAX_FIELDS = 2000;
const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems"] as const;
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems"] as const;

/** Every value that an agent can give, by place, the shallowest first. */
function fieldsOf({ operation: { parameters, body } }: CompiledOperation, schemas: SchemaTable): Map<string, Field> {
  const fields = new Map<string, Field>();
  const roots = [
    ...parameters.map((each) => ({ ...each, place: placeOf(each) })),
    ...(body ? [{ ...body, place: "body" }] : []),
  ];
  const queue = roots.map(({ place, schema, required }) => ({
    place,
    schema,
    isRequired: required === true,
    level: 0,
  }));
  for (const { place, schema, isRequired, level } of queue) {
    const flat = view(schema, schemas);
    if (flat.readOnly || level > MAX_LEVELS || fields.size >= MAX_FIELDS) continue;
    fields.set(place, { ...flat, isRequired });
    const add = (step: string, child: Schema, isRequired = false) =>
      queue.push({ place: `${place}${step}`, schema: child, isRequired, level: level + 1 });
    for (const [name, child] of Object.entries(flat.properties ?? {}))
      add(`.${name}`, child, flat.required?.includes(name));
    for (const [at, branch] of branchesOf(flat).entries()) add(`(${branch.$ref ?? at})`, branch);
    if (flat.items) add("[]", flat.items);
  }
  return fields;
}

function fieldDifferences(place: string, before: Field, after: Field): Difference[] {
  const differs = (key: keyof Field) => canonicalJson(before[key]) !== canonicalJson(after[key]);
  const describe = (key: keyof Field, breaking: boolean) =>
    differs(key)
      ? [{ text: `${place}: ${key} ${textOf(before[key] ?? "none")} → ${textOf(after[key] ?? "none")}`, breaking }]
      : [];
  const narrows = (was: unknown[], now: unknown[]) =>
    now.length > 0 && (was.length === 0 || was.some((each) => !now.includes(each)));
  const bound = (field: Field, key: keyof Field, none: number) => toDouble(field[key] ?? none);
  return [
    ...(differs("isRequired")
      ? [{ text: `${place} is now ${after.isRequired ? "required" : "optional"}`, breaking: after.isRequired }]
      : []),
    ...describe("type", narrows(typesOf(before), typesOf(after))),
    ...describe("enum", narrows(before.enum ?? [], after.enum ?? [])),
    ...describe("default", true),
    ...(["pattern", "format", "const"] as const).flatMap((key) => describe(key, after[key] !== undefined)),
    ...LOWER_BOUNDS.flatMap((key) =>
      describe(key, bound(after, key, -Number.MAX_VALUE) > bound(before, key, -Number.MAX_VALUE)),
    ),
    ...UPPER_BOUNDS.flatMap((key) =>
      describe(key, bound(after, key, Number.MAX_VALUE) < bound(before, key, Number.MAX_VALUE)),
    ),
  ];
}

function argumentDifferences(before: Map<string, Field>, after: Map<string, Field>): Difference[] {
  // When a field was added or removed, the fields inside it are not reported separately.
  const onlyIn = (one: Map<string, Field>, other: Map<string, Field>) =>
    [...one.keys()]
      .filter((place) => !other.has(place))
      .filter(
        (place, _, all) => !all.some((outer) => /^[.[(]/.test(place.slice(outer.length)) && place.startsWith(outer)),
      );
  return [
    ...onlyIn(before, after).map((place) => ({ text: `${place} is gone`, breaking: true })),
    ...onlyIn(after, before).map((place) => {
      const isRequired = after.get(place)?.isRequired === true;
      return { text: `${place} is new${isRequired ? " and required" : ""}`, breaking: isRequired };
    }),
    ...[...after].flatMap(([place, field]) => {
      const old = before.get(place);
      return old ? fieldDifferences(place, old, field) : [];
    }),
  ];
}

function replyDifferences(before: Shape | undefined, after: Shape | undefined, place = "reply"): Difference[] {
  if (Array.isArray(before) && Array.isArray(after)) return replyDifferences(before[0], after[0], `${place}[]`);
  if (isRecord(before) && isRecord(after)) {
    // A shape lists only so many fields, so one that is missing from a cut list may still be there.
    const names = Object.keys({ ...before, ...after }).filter(
      (name) => name !== "…" && (name in after || !("…" in after)),
    );
    return names.flatMap((name) => replyDifferences(before[name], after[name], `${place}.${name}`));
  }
  const kind = (shape?: Shape) => (Array.isArray(shape) ? "array" : isRecord(shape) ? "object" : shape);
  if (kind(before) === kind(after)) return [];
  const text =
    before === undefined ? "is new" : after === undefined ? "is gone" : `was ${kind(before)} and is ${kind(after)}`;
  return [{ text: `${place} ${text}`, breaking: before !== undefined }];
}

function traitsOf({ route, operation }: CompiledOperation, { entry }: CompiledService) {
  const styles = operation.parameters
    .map((each) => [placeOf(each), each.style, each.explode])
    .filter(([, style, explode]) => (style ?? explode) !== undefined);
  return {
    breaking: {
      server: operation.baseUrl ?? entry.baseUrl,
      tool: route.tool,
      scopes: route.scopes,
      effect: route.effect,
      "body type": operation.body?.mediaType,
      "parameter styles": styles,
    },
    // These break no call. They are still shown, because roles and servers select operations by id and tag.
    harmless: { id: route.id, tags: route.tags, deprecated: route.deprecated, summary: route.summary },
  };
}

function differences(
  [old, oldService]: [CompiledOperation, CompiledService],
  [now, service]: [CompiledOperation, CompiledService],
): Difference[] {
  const [before, after] = [traitsOf(old, oldService), traitsOf(now, service)];
  const traits = (["breaking", "harmless"] as const).flatMap((kind) =>
    Object.entries(after[kind]).flatMap(([name, value]) => {
      const was = (before[kind] as Record<string, unknown>)[name];
      const text = `${name}: ${textOf(was ?? "none")} → ${textOf(value ?? "none")}`;
      return canonicalJson(was) === canonicalJson(value) ? [] : [{ text, breaking: kind === "breaking" }];
    }),
  );
  return [
    ...traits,
    ...changedValues(old.definition, now.definition).map((text) => ({ text, breaking: false })),
    ...(old.operation.description === now.operation.description || now.definition
      ? []
      : [{ text: "its description changed", breaking: false }]),
    ...argumentDifferences(fieldsOf(old, oldService.schemas), fieldsOf(now, service.schemas)),
    ...replyDifferences(old.operation.reply, now.operation.reply),
  ];
}

/** A new MCP tool chooses its own effect and description, so both are shown for review. */
function newToolDetails({ route, definition }: CompiledOperation): Difference[] {
  const texts = definition
    ? [`effect: ${route.effect}`, `description: ${JSON.stringify(definition.description ?? "")}`]
    : [];
  return texts.map((text) => ({ text, breaking: false }));
}

/** What agents would find different between two builds. */
export function changesBetween(
  before: Record<string, CompiledService>,
  after: Record<string, CompiledService>,
): OperationChange[] {
  const byKey = (service?: CompiledService) =>
    new Map(
      service?.operations.map((each): [string, [CompiledOperation, CompiledService]] => [
        routeKey(each.route),
        [each, service],
      ]),
    );
  return Object.keys({ ...before, ...after }).flatMap((service) => {
    const [was, is] = [byKey(before[service]), byKey(after[service])];
    return [...new Set([...was.keys(), ...is.keys()])].flatMap((operation): OperationChange[] => {
      const [old, now] = [was.get(operation), is.get(operation)];
      if (!now) return [{ service, operation, change: "removed", breaking: true, details: [] }];
      if (!old) return [{ service, operation, change: "added", breaking: false, details: newToolDetails(now[0]) }];
      const details = differences(old, now);
      return details.length > 0
        ? [{ service, operation, change: "changed", breaking: details.some(({ breaking }) => breaking), details }]
        : [];
    });
  });
}
