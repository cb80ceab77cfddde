import { own } from "../../base/json.ts";
import type { Operation, Schema, SchemaTable, Shape } from "../../catalog/operation.ts";
import { branchesOf } from "../../catalog/schema-view.ts";
import { FIELD, pairTerm } from "../../catalog/search-index.ts";
import { termsOf } from "../../discovery/search/words.ts";
import { namedSegments } from "../../discovery/tag-groups.ts";
import type { CompiledOperation, CompiledService } from "../compilation.ts";

const DESCRIPTION_LENGTH = 400;
const MAX_FIELD_WORDS = 40;
const MAX_SCHEMAS_SEARCHED = 300;
const MAX_VALUES_PER_ENUM = 300;
const MAX_ENUM_WORDS = 400;
const VALUE_LABEL = /([^\p{ASCII}、。（）：]{2,16}) ?[:：] ?[a-z]|[a-z\d] ?[:：(（] ?([^\p{ASCII}、。（）：]{2,16})/gu;

const prose = (text = "") => text.replace(/<h\d.*?<\/h\d>|<[^>]*>|\]\([^)]*\)|https?:\/\/\S+/g, " ").trim();
const firstSentence = (text: string) => (text.split(/\.\s|。|\n\n/, 1)[0] ?? "").slice(0, 160);
/** The short non-ASCII label that starts a description. In a Japanese document it is the name that people use. */
const labelOf = (description?: string) => /^[^\p{ASCII}、。（]{2,16}/u.exec(prose(description))?.[0] ?? "";

function fieldWords(schema: Schema | undefined, schemas: SchemaTable, depth: number, hops = 6): string[] {
  if (!schema || hops === 0) return [];
  const parts = [
    schema.$ref ? own(schemas, schema.$ref) : undefined,
    schema.items,
    ...(schema.allOf ?? []),
    ...(schema.oneOf ?? schema.anyOf ?? []),
  ];
  const properties = depth > 0 ? Object.entries(schema.properties ?? {}) : [];
  return [
    ...properties.map(([name, { description }]) => `${name} ${labelOf(description)}`),
    ...parts.slice(0, 8).flatMap((part) => fieldWords(part, schemas, depth, hops - 1)),
    ...properties
      .slice(0, MAX_FIELD_WORDS)
      .flatMap(([, property]) => fieldWords(property, schemas, depth - 1, hops - 1)),
  ].slice(0, MAX_FIELD_WORDS);
}

/** The schemas of a request that have an enum, nearest the top first. */
function enumsIn({ parameters, body }: Operation, schemas: SchemaTable): Schema[] {
  const roots = parameters
    .filter(({ supplied }) => !supplied)
    .map(({ schema, description }) => ({ ...schema, description }));
  const reached = new Set<Schema | undefined>([...roots, body?.schema]);
  for (const schema of reached) {
    if (reached.size > MAX_SCHEMAS_SEARCHED) break;
    if (!schema || schema.supplied) continue;
    const { $ref, items, allOf = [], properties = {} } = schema;
    for (const part of [own(schemas, $ref ?? ""), items, ...allOf, ...branchesOf(schema), ...Object.values(properties)])
      reached.add(part);
  }
  return [...reached].filter((schema): schema is Schema => !schema?.supplied && Boolean(schema?.enum ?? schema?.const));
}

/** The values of a request's enums, and the labels that a description gives them, as in `収入: income`. */
function enumWords(operation: Operation, schemas: SchemaTable): string[] {
  const words = enumsIn(operation, schemas).flatMap(({ enum: values, const: only, description = "" }) => [
    ...(values ?? [only]).filter((value) => typeof value === "string").slice(0, MAX_VALUES_PER_ENUM),
    ...Array.from(description.matchAll(VALUE_LABEL), ([, before, after]) => before ?? after ?? ""),
  ]);
  return [...new Set(words)].slice(0, MAX_ENUM_WORDS);
}

function replyWords(shape: Shape | undefined, depth: number): string[] {
  if (Array.isArray(shape)) return replyWords(shape[0], depth);
  if (typeof shape !== "object" || depth === 0) return [];
  const inner = Object.values(shape).flatMap((field) => replyWords(field, depth - 1));
  return [...Object.keys(shape), ...inner].slice(0, MAX_FIELD_WORDS);
}

function fieldsOf({ route, operation, keywords = [] }: CompiledOperation, { schemas, tags, entry }: CompiledService) {
  const segments = namedSegments(route);
  const description = prose(operation.description).slice(0, DESCRIPTION_LENGTH);
  const tagLabels = route.tags.map((tag) => labelOf(own(tags, tag)));
  const parameters = operation.parameters.filter((parameter) => parameter.in === "query");
  const texts: Record<keyof typeof FIELD, string[]> = {
    summary: [route.summary],
    resource: segments.slice(-1),
    path: segments.slice(0, -1),
    label: [route.id ?? "", operation.name ?? "", ...route.tags, ...tagLabels],
    keyword: [...keywords, ...(entry.settings.keywords ?? []), ...(operation.settings?.keywords ?? [])],
    lead: [firstSentence(description)],
    description: [description, operation.settings?.notes ?? ""],
    argument: [
      ...parameters.flatMap(({ name, description, schema }) => [
        name,
        labelOf(description),
        ...fieldWords(schema, schemas, 0),
      ]),
      ...fieldWords(operation.body?.schema, schemas, 2),
    ],
    value: enumWords(operation, schemas),
    reply: route.effect === "read" ? replyWords(operation.reply, 2) : [],
  };
  return Object.entries(texts) as [keyof typeof FIELD, string[]][];
}

/** `WebHook` and `re-run` are also typed as one word. */
const joinedForms = (text: string) =>
  (text.match(/\b[A-Za-z]+-[a-z]+\b|\b[A-Z]+[a-z]*[A-Z][a-z]+\b/g) ?? []).map((word) =>
    word.replace("-", "").toLowerCase(),
  );

/** For each operation of a service, its terms with the fields that hold them. */
export function termsOfService(service: CompiledService): Map<string, number>[] {
  const known = new Map<string, string[]>();
  return service.operations.map((operation) => {
    const found = new Map<string, number>();
    const { summary } = operation.route;
    for (const [field, texts] of [...fieldsOf(operation, service), ["label", joinedForms(summary)] as const])
      for (const text of texts) {
        if (!known.has(text)) known.set(text, termsOf(text));
        for (const term of known.get(text) ?? []) found.set(term, (found.get(term) ?? 0) | FIELD[field]);
      }
    const words = termsOf(summary);
    for (const [at, second] of words.slice(1).entries()) found.set(pairTerm(words[at] ?? "", second), 0);
    return found;
  });
}
