import { mapValues, own, textOf } from "../../base/json.ts";
import { type Json, listOf, recordOf } from "../document/parse.ts";
import type { Bundle } from "../document/references.ts";

type Mapping = Record<string, string>;

const nameOf = (reference: string) =>
  reference
    .replace(/(\.\w+)?#$/, "")
    .split("/")
    .at(-1) ?? "";

function fixedValues(bundle: Bundle, reference: string, property: string): string[] {
  const schema = bundle.tryFollow({ $ref: reference });
  const parts = [
    schema,
    ...listOf(schema.allOf)
      .map((part) => bundle.tryFollow(part))
      .reverse(),
  ];
  const fields = parts.map(({ properties }) => bundle.tryFollow(own(recordOf(properties), property)));
  const values = fields
    .map((field) => ("const" in field ? [field.const] : listOf(field.enum)))
    .find(({ length }) => length > 0);
  return (values ?? []).map(textOf);
}

/** The named schemas that extend `parent` through `allOf`, and the parent itself. */
function family(bundle: Bundle, parent: Json, folder: string): string[] {
  const all = Object.keys(bundle.tryFollow({ $ref: folder })).map((name) => `${folder}/${name}`);
  function descends(value: unknown, depth: number): boolean {
    const schema = bundle.tryFollow(value);
    return (
      schema.discriminator === parent.discriminator ||
      (depth > 0 && listOf(schema.allOf).some((part) => descends(part, depth - 1)))
    );
  }
  return all.filter(($ref) => descends({ $ref }, 4));
}

/** The discriminator with a complete mapping. Undefined if it cannot tell the branches apart: validation then tries each. */
export function discriminatorOf(bundle: Bundle, source: Json): { propertyName: string; mapping: Mapping } | undefined {
  const given =
    typeof source.discriminator === "string" ? { propertyName: source.discriminator } : recordOf(source.discriminator);
  if (typeof given.propertyName !== "string" || given.defaultMapping) return undefined;
  const folder = bundle.root.swagger ? "#/definitions" : "#/components/schemas";
  const mapping = mapValues(recordOf(given.mapping), (target) =>
    String(target).includes("#") ? String(target) : `${folder}/${target}`,
  );
  const explicit = new Set(Object.values(mapping).map((target) => bundle.canonical(target)));
  const branches = listOf(source.oneOf ?? source.anyOf).map((branch) => recordOf(branch).$ref);
  for (const branch of branches.length > 0 ? branches : family(bundle, source, folder)) {
    if (typeof branch !== "string") return undefined;
    if (explicit.has(bundle.canonical(branch))) continue;
    const fixed = branches.length > 0 ? fixedValues(bundle, branch, given.propertyName) : [];
    const stated = Object.entries(bundle.tryFollow({ $ref: branch })).find(([key]) =>
      key.endsWith("-discriminator-value"),
    );
    for (const value of fixed.length > 0 ? fixed : [textOf(stated?.[1] ?? nameOf(branch))]) {
      if (Object.hasOwn(mapping, value)) return undefined;
      mapping[value] = branch;
    }
  }
  const targets = Object.values(mapping);
  const dangling = targets.find(($ref) => Object.keys(bundle.tryFollow({ $ref })).length === 0);
  if (dangling) bundle.problems.add("discriminator", source, "discriminator", dangling);
  return !dangling && (targets.length > 1 || explicit.size > 0)
    ? { propertyName: given.propertyName, mapping }
    : undefined;
}
