import RandExp from "randexp";
import { own, toDouble } from "../../base/json.ts";
import { NO_INPUT, withPlace } from "../../call/request/from-values.ts";
import { Checker } from "../../call/schema/checker.ts";
import type { Target } from "../../catalog/catalog.ts";
import { isFileSchema } from "../../catalog/file-schema.ts";
import type { Schema, SchemaTable } from "../../catalog/operation.ts";
import { placeOf } from "../../catalog/places.ts";
import { branchesOf, typesOf, view } from "../../catalog/schema-view.ts";
import type { Input } from "../../policy/call.ts";

const FORMATTED: Record<string, string> = {
  date: "2026-04-01",
  "date-time": "2026-04-01T09:00:00Z",
  time: "09:00:00Z",
  duration: "P1D",
  email: "user@example.com",
  uuid: "00000000-0000-4000-8000-000000000000",
  uri: "https://example.com",
  url: "https://example.com",
  hostname: "example.com",
  ipv4: "192.0.2.1",
  ipv6: "2001:db8::1",
};
const MAX_LEVELS = 8;

function textsMatching(pattern: string, repeats: number): string[] {
  try {
    const generator = new RandExp(pattern);
    generator.max = repeats;
    generator.randInt = (low, high) => (high - low === repeats ? high : low);
    return /\{\d{4}/.test(pattern) ? [] : [generator.gen()];
  } catch {
    return [];
  }
}

function candidates(flat: Schema, schemas: SchemaTable, level: number): unknown[] {
  const [type = flat.properties ? "object" : flat.items ? "array" : "string"] = typesOf(flat).filter(
    (each) => each !== "null",
  );
  const { minLength = 0, maxLength = 99, minimum, maximum, exclusiveMinimum, multipleOf = 1 } = flat;
  if (type === "boolean") return [true];
  if (type === "integer" || type === "number") {
    const low = toDouble(minimum ?? exclusiveMinimum ?? 0);
    return [
      1,
      Math.ceil(low / multipleOf) * multipleOf,
      (Math.floor(low / multipleOf) + 1) * multipleOf,
      maximum,
      (low + toDouble(flat.exclusiveMaximum ?? maximum)) / 2,
      0,
    ];
  }
  if (type === "array")
    return [
      Array.from({ length: level > MAX_LEVELS ? 0 : Math.min(flat.minItems || 1, 20) }, () =>
        sample(flat.items ?? {}, schemas, level + 1),
      ),
    ];
  if (type === "string") {
    const patterned = flat.pattern
      ? [1, minLength].flatMap((repeats) => textsMatching(flat.pattern ?? "", Math.min(repeats, 200)))
      : [];
    return [
      own(FORMATTED, flat.format ?? ""),
      "text".padEnd(Math.min(minLength, 500), "x").slice(0, maxLength),
      ...patterned,
    ];
  }
  const writable = Object.keys(flat.properties ?? {}).filter(
    (name) => !flat.properties?.[name]?.readOnly && !flat.properties?.[name]?.supplied,
  );
  const needed = (flat.required ?? []).filter((name) => writable.includes(name) || !own(flat.properties, name));
  const names =
    needed.length > 0 || (level > 0 && !flat.minProperties) ? needed : writable.slice(0, flat.minProperties || 1);
  return [
    Object.fromEntries(
      (level > MAX_LEVELS ? [] : names).map((name) => [
        name,
        sample(own(flat.properties, name) ?? {}, schemas, level + 1),
      ]),
    ),
  ];
}

/** An example value: the first candidate that passes validation. A document's own examples often do not. */
export function sample(schema: Schema, schemas: SchemaTable, level = 0): unknown {
  const flat = view(schema, schemas);
  if (isFileSchema(flat)) return flat.format === "binary" ? { handle: "file_…" } : "dGV4dA==";
  const valid = (value: unknown) =>
    value !== undefined && value !== null && new Checker(schemas).check(schema, value, "", "json").issues.length === 0;
  const documented = [flat.const, flat.example, flat.default, ...(flat.enum?.slice(0, 2) ?? [])].find(valid);
  if (documented !== undefined) return documented;
  const { oneOf: _, anyOf: __, discriminator, ...common } = flat;
  const [tag, subtype] = Object.entries(discriminator?.mapping ?? {})[0] ?? [];
  const tagged =
    discriminator && subtype
      ? [
          {
            $ref: subtype,
            required: [discriminator.propertyName],
            properties: { [discriminator.propertyName]: { const: tag } },
          },
        ]
      : [];
  let fallback: unknown;
  for (const branch of level > MAX_LEVELS ? [] : [...tagged, ...branchesOf(flat)].slice(0, 3)) {
    const { discriminator: ___, ...merged } = view({ allOf: [common, branch] }, schemas);
    const value = sample(merged, schemas, level + 1);
    if (valid(value)) return value;
    fallback ??= value;
  }
  const guesses = fallback === undefined ? candidates(flat, schemas, level) : [fallback];
  return guesses.find(valid) ?? guesses.find((value) => value !== undefined);
}

/** The smallest valid input for an operation. */
export function exampleInput({ operation, schemas, settings, route }: Target): Input {
  const one = operation.parameters.find(({ name }) => settings.atLeastOne?.includes(name));
  const filledIn = (place: string) => route.effect === "read" && operation.tenantPlaces?.includes(place);
  const needed = operation.parameters.filter(
    (each) => each.in === "path" || ((each.required || each === one) && !each.supplied && !filledIn(placeOf(each))),
  );
  const input = needed.reduce(
    (all, parameter) => withPlace(all, placeOf(parameter), sample(parameter.schema, schemas, 1)),
    NO_INPUT,
  );
  return operation.body ? { ...input, body: sample(operation.body.schema, schemas) } : input;
}
