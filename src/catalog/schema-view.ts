import { own } from "../base/json.ts";
import type { Schema, SchemaTable, SchemaType } from "./operation.ts";

export const typesOf = ({ type }: Schema): SchemaType[] => (type === undefined ? [] : [type].flat());
export const branchesOf = (schema: Schema): Schema[] => schema.oneOf ?? schema.anyOf ?? [];

function merged(outer: Schema, inner: Schema): Schema {
  const result = { ...inner, ...outer };
  if (outer.required && inner.required) result.required = [...new Set([...inner.required, ...outer.required])];
  if (outer.properties && inner.properties) {
    const both = Object.entries(outer.properties).map(([name, schema]) => {
      const other = own(inner.properties, name);
      return [name, other ? { allOf: [schema, other] } : schema];
    });
    result.properties = { ...outer.properties, ...inner.properties, ...Object.fromEntries(both) };
  }
  return result;
}

/** One level of a schema with its references and `allOf` folded in. For showing; validation reads the original. */
export function view(schema: Schema, schemas: SchemaTable, seen = new Set<string>()): Schema {
  const { $ref, allOf = [], ...rest } = schema;
  const target = $ref !== undefined && !seen.has($ref) && seen.add($ref) ? own(schemas, $ref) : undefined;
  const flat = [...(target ? [target] : []), ...allOf].map((part) => view(part, schemas, seen)).reduce(merged, rest);
  const nonNull = branchesOf(flat).filter(({ type }) => type !== "null");
  if (nonNull.length !== 1 || !nonNull[0]) return flat;
  // A choice between one schema and null is shown as that schema with a nullable type.
  const { oneOf: _, anyOf: __, ...common } = flat;
  const single = merged(common, view(nonNull[0], schemas, seen));
  return branchesOf(flat).length > 1 && single.type
    ? { ...single, type: [...new Set([...typesOf(single), "null" as const])] }
    : single;
}

/** The schema of one field, from the object's own properties or those of any branch. */
export function fieldOf(schema: Schema | undefined, name: string, schemas: SchemaTable): Schema | undefined {
  if (!schema) return undefined;
  const flat = view(schema, schemas);
  const holders = [flat, ...branchesOf(flat).map((branch) => view(branch, schemas))];
  const found = holders.map(({ properties }) => own(properties, name)).find(Boolean);
  return found && view(found, schemas);
}

export function itemOf(schema: Schema | undefined, schemas: SchemaTable): Schema | undefined {
  const items = schema && view(schema, schemas).items;
  return items && view(items, schemas);
}

/** The schema of the nested field at `keys`. A list on the way stands for its items. */
export function schemaAt(schema: Schema | undefined, keys: string[], schemas: SchemaTable): Schema | undefined {
  return keys.reduce((parent, key) => fieldOf(itemOf(parent, schemas) ?? parent, key, schemas), schema);
}
