import { createHash } from "node:crypto";
import { canonicalJson } from "../../base/json.ts";
import { routeKey } from "../../catalog/format.ts";
import type { Schema } from "../../catalog/operation.ts";
import { placeOf } from "../../catalog/places.ts";
import { typesOf, view } from "../../catalog/schema-view.ts";
import type { CompiledOperation, CompiledService } from "../../compile/compilation.ts";
import { sharingSummaries } from "../../compile/lint.ts";

/** What the model is told about one operation. All of it comes from the document. */
export interface Brief {
  /** The operation's place in the document, as JSONPath. */
  target: string;
  /** Changes when anything in `facts` does. */
  hash: string;
  facts: {
    operation: string;
    summary?: string;
    description?: string;
    arguments: { place: string; type?: string; description?: string }[];
    wanted: { summary: boolean; description: boolean; examplesFor: string[] };
  };
}

const MAX_ARGUMENTS = 30;
const POOR_SUMMARY_BYTES = 8;
const POOR_DESCRIPTION_BYTES = 20;

function argumentsOf({ operation: { parameters, body } }: CompiledOperation, { schemas }: CompiledService) {
  const { properties = {}, required = [] } = view(body?.schema ?? {}, schemas);
  const all = [
    ...parameters.map((each) => ({
      ...each,
      place: placeOf(each),
      schema: { ...view(each.schema, schemas), description: each.description },
    })),
    ...Object.entries(properties).map(([name, field]) => ({
      place: `body.${name}`,
      required: required.includes(name),
      schema: view(field, schemas),
      supplied: field.supplied,
    })),
  ];
  return all.filter(({ schema, supplied }) => !supplied && !schema.readOnly).slice(0, MAX_ARGUMENTS);
}

/** A string needs no example if its format, enum or default already shows what a value looks like. */
const lacksExample = (schema: Schema) =>
  typesOf(schema).includes("string") &&
  [schema.example, schema.default, schema.enum, schema.const, schema.format].every((each) => each === undefined);

/** The operations whose texts are missing or poor, or with `all`, every one. */
export function briefsOf(service: CompiledService, all: boolean): Brief[] {
  const withDuplicateSummary = new Set(sharingSummaries(service.operations));
  return service.operations.flatMap((compiled) => {
    const { route, operation, hasSummary, documentPath } = compiled;
    const given = argumentsOf(compiled, service);
    const wanted = {
      summary:
        !hasSummary || withDuplicateSummary.has(compiled) || Buffer.byteLength(route.summary) < POOR_SUMMARY_BYTES,
      description: Buffer.byteLength(operation.description ?? "") < POOR_DESCRIPTION_BYTES,
      examplesFor: given
        .filter(({ required, schema, place }) => required && lacksExample(schema) && !place.startsWith("path."))
        .map(({ place }) => place),
    };
    if (!all && !wanted.summary && !wanted.description && wanted.examplesFor.length === 0) return [];

    const facts = {
      operation: routeKey(route),
      id: route.id,
      tags: route.tags,
      summary: hasSummary ? route.summary : undefined,
      description: operation.description,
      arguments: given.map(({ place, schema }) => ({
        place,
        type: typesOf(schema)[0],
        pattern: schema.pattern,
        description: schema.description,
      })),
      reply: operation.reply,
      wanted,
    };
    const target = `$.paths['${documentPath.replace(/['\\]/g, "\\$&")}'].${route.method.toLowerCase()}`;
    return [{ target, hash: createHash("sha256").update(canonicalJson(facts)).digest("hex").slice(0, 16), facts }];
  });
}
