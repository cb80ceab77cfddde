import type { Operation, Parameter, Schema, SchemaTable } from "./operation.ts";
import { schemaAt, view } from "./schema-view.ts";

// A place is a location in a request, written as in configuration: `query.limit`, `body.customer.id`.

export type Part = "path" | "query" | "headers" | "cookies" | "body";

export const PART_OF = { path: "path", query: "query", header: "headers", cookie: "cookies" } as const;

/** Splits a place into its part and keys. `query.page.size` names one parameter; `body.page.size` has two keys. */
export function keysOfPlace(place: string): [Part, ...string[]] {
  if (place === "body" || place.startsWith("body.")) return place.split(".") as [Part, ...string[]];
  const dot = place.indexOf(".");
  return dot < 0 ? [place as Part, ""] : [place.slice(0, dot) as Part, place.slice(dot + 1)];
}

export const placeOf = (parameter: Parameter): string => `${PART_OF[parameter.in]}.${parameter.name}`;

export function parameterAt({ parameters }: Operation, place: string): Parameter | undefined {
  const fold = (text: string) => (place.startsWith("headers.") ? text.toLowerCase() : text);
  return parameters.find((parameter) => fold(placeOf(parameter)) === fold(place));
}

/** The schema that the operation declares for a place, if it has that place. */
export function schemaOfPlace(operation: Operation, schemas: SchemaTable, place: string): Schema | undefined {
  const [part, ...keys] = keysOfPlace(place);
  const schema =
    part === "body" ? schemaAt(operation.body?.schema, keys, schemas) : parameterAt(operation, place)?.schema;
  return schema && !schema.readOnly ? view(schema, schemas) : undefined;
}

/** The place that a paging setting names: `body.FIELD`, `headers.NAME`, or else a query parameter. */
export const placeNamed = (name: string): string => (/^(body|headers)\./.test(name) ? name : `query.${name}`);
