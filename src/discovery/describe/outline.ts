import { textOf, toDouble } from "../../base/json.ts";
import { FILE_REFERENCE_HINT, isFileSchema } from "../../catalog/file-schema.ts";
import type { Schema, SchemaTable } from "../../catalog/operation.ts";
import { clip, estimateTokens } from "../../catalog/prose.ts";
import { branchesOf, typesOf, view } from "../../catalog/schema-view.ts";

/** How much an outline shows. `DETAILS` is tried from the top until the outline fits. */
type Detail = readonly [levels: number, descriptionLength: number, enumLength: number];

const DETAILS: Detail[] = [
  [6, 400, 300],
  [4, 160, 40],
  [4, 80, 20],
  [3, 50, 12],
  [3, 30, 12],
  [2, 50, 12],
  [2, 24, 8],
  [1, 50, 8],
  [1, 0, 6],
  [1, 0, 0],
];
const MAX_NODES = 1500;

const range = (low: unknown, high: unknown, unit = "") =>
  (low ?? high) !== undefined && `${textOf(low)}..${textOf(high)}${unit}`;

function typeLine(flat: Schema, [, descriptionLength, enumLength]: Detail): string {
  const values = flat.enum ?? ("const" in flat ? [flat.const] : undefined);
  const listed = values && [
    ...values.slice(0, enumLength).map((value) => JSON.stringify(value).replaceAll('"', "'")),
    ...(values.length > enumLength ? [`…${values.length - enumLength} more`] : []),
  ];
  const unlessHuge = (bound: unknown) => (Math.abs(toDouble(bound)) >= 2 ** 31 - 1 ? undefined : bound);
  const facts = [
    flat.format === "binary" ? FILE_REFERENCE_HINT : (listed?.join("|") ?? (typesOf(flat).join("|") || "any")),
    isFileSchema(flat)
      ? flat.format === "byte" && "base64, or a file as {handle}"
      : !/^(int\d+|float|double)$/.test(flat.format ?? "") && flat.format,
    range(unlessHuge(flat.minimum), unlessHuge(flat.maximum)),
    flat.exclusiveMinimum !== undefined && `>${textOf(flat.exclusiveMinimum)}`,
    flat.exclusiveMaximum !== undefined && `<${textOf(flat.exclusiveMaximum)}`,
    range(flat.minLength || undefined, flat.maxLength, " chars"),
    range(flat.minItems || undefined, flat.maxItems, " items"),
    flat.pattern && `/${flat.pattern}/`,
    flat.default !== undefined && `default ${textOf(flat.default).slice(0, 40)}`,
    flat.deprecated && "deprecated",
  ];
  const text = facts.filter(Boolean).join(" ");
  return descriptionLength && flat.description ? `${text}: ${clip(flat.description, descriptionLength)}` : text;
}

function outlineAt(root: Schema, schemas: SchemaTable, detail: Detail): unknown {
  let remaining = MAX_NODES;
  function outline(schema: Schema, levels: number, ancestors: string[]): unknown {
    const flat = view(schema, schemas);
    const withThis = schema.$ref ? [...ancestors, schema.$ref] : ancestors;
    const branches = branchesOf(flat).filter(({ type }) => type !== "null");
    const fields = Object.entries(flat.properties ?? {}).filter(([, field]) => !field.readOnly && !field.supplied);
    const folded = levels <= 0 || --remaining < 0 || ancestors.includes(schema.$ref ?? "");
    if (flat.items) {
      const item = outline(flat.items, folded ? 0 : levels, withThis);
      return typeof item === "string" ? typeLine({ ...flat, type: `[${item}]` as Schema["type"] }, detail) : [item];
    }
    if (fields.length === 0 && branches.length === 0) return typeLine(flat, detail);
    const isUnionOfScalars =
      fields.length === 0 &&
      branches.map((branch) => view(branch, schemas)).every(({ properties, items }) => !properties && !items);
    if (isUnionOfScalars)
      return typeLine(
        {
          ...flat,
          type: branches
            .map((branch) => typeLine(view(branch, schemas), [0, 0, detail[2]]))
            .join(" | ") as Schema["type"],
        },
        detail,
      );
    if (folded) return typeLine({ description: flat.description, type: "{…}" as Schema["type"] }, detail);
    const named = fields.map(([name, field]) => [
      flat.required?.includes(name) ? `${name}*` : name,
      outline(field, levels - 1, withThis),
    ]);
    const tags = flat.discriminator && Object.keys(flat.discriminator.mapping).join("|");
    const subtypes =
      branches.length > 0
        ? branches
        : [...new Set(Object.values(flat.discriminator?.mapping ?? {}))]
            .filter((key) => !withThis.includes(key))
            .map(($ref) => ({ $ref }));
    const choice = (branch: Schema) =>
      Object.keys(branch).join() === "required"
        ? `with ${branch.required?.join(", ")}`
        : outline(branch, levels - 0.5, withThis);
    const isSubtype =
      ancestors.length > 0 &&
      branches.length === 0 &&
      flat.discriminator?.mapping &&
      Object.values(flat.discriminator.mapping).includes(schema.$ref ?? "");
    const more =
      subtypes.length > 0 && !isSubtype
        ? [[tags ? `one of, by ${flat.discriminator?.propertyName} (${tags})` : "one of", subtypes.map(choice)]]
        : [];
    return Object.fromEntries([
      ...named,
      ...more,
      ...(flat.additionalProperties ? [["…", "other fields are allowed"]] : []),
    ]);
  }
  return outline(root, detail[0], []);
}

/** A schema in as much detail as fits `tokens`. `*` marks what is required, and `{…}` what is folded. */
export function outline(schema: Schema, schemas: SchemaTable, tokens: number): { value: unknown; reduced: boolean } {
  let value: unknown;
  for (const [at, detail] of DETAILS.entries()) {
    value = outlineAt(schema, schemas, detail);
    const text = JSON.stringify(value);
    if (estimateTokens(text) <= tokens) return { value, reduced: at > 0 || text.includes("{…}") };
  }
  return { value, reduced: true };
}
