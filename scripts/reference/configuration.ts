import { z } from "zod";
import { duration, fieldPath, name, selector } from "../../src/config/common.ts";
import { configSchema } from "../../src/config/schema.ts";
import { settings } from "../../src/config/settings.ts";
import { code, page, table } from "./markdown.ts";

type Schema = z.core.JSONSchema.JSONSchema;

interface Key {
  path: string;
  schema: Schema;
  required: boolean;
}

const toJsonSchema = (schema: z.ZodType) => z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }) as Schema;
const asSchema = (value: unknown) => (typeof value === "object" && value ? (value as Schema) : undefined);
const branchesOf = (schema: Schema): Schema[] => (schema.anyOf ?? schema.oneOf)?.flatMap(branchesOf) ?? [schema];

const NAMED_PATTERNS = new Map(
  Object.entries({ duration, "field path": fieldPath, name }).map(([word, type]) => [toJsonSchema(type).pattern, word]),
);

// An object with one of these as its only key is a way to write a value, and is not listed as keys of its own.
const NOTATIONS: Record<string, string> = { env: "secret", const: "`{ const: VALUE }`", claim: "`{ claim: NAME }`" };
const notationOf = ({ properties = {} }: Schema) => NOTATIONS[Object.keys(properties).join()];

function typeOf(schema: Schema): string {
  const branches = branchesOf(schema);
  if (branches.length > 1) return [...new Set(branches.map(typeOf))].join(" or ");
  if (schema.const !== undefined) return code(schema.const);
  if (schema.enum) return schema.enum.map(code).join(" or ");
  const inner = (value: unknown) => typeOf(asSchema(value) ?? {}).replace(/^.* or .*$/, "($&)");
  if (schema.type === "array") return `list of ${inner(schema.items)}`;
  if (schema.properties) return notationOf(schema) ?? "object";
  if (schema.type === "object") return `map of ${inner(schema.additionalProperties)}`;
  if (schema.description === selector.description) return "selector";
  const type = [schema.type ?? "any"].flat().join(" or ");
  return (schema.pattern && NAMED_PATTERNS.get(schema.pattern)) || type;
}

function keysOf(schema: Schema, prefix = ""): Key[] {
  return branchesOf(schema).flatMap((branch) => {
    if (branch.type === "array") return keysOf(asSchema(branch.items) ?? {}, prefix.replace(/\.$/, "[]."));
    if (notationOf(branch)) return [];
    if (!branch.properties) {
      const values = asSchema(branch.additionalProperties);
      return values ? keysOf(values, `${prefix}NAME.`) : [];
    }
    return Object.entries(branch.properties as Record<string, Schema>).flatMap(([key, child]) => [
      { path: prefix + key, schema: child, required: branch.required?.includes(key) ?? false },
      ...keysOf(child, `${prefix}${key}.`),
    ]);
  });
}

// Where the code applies a default and the schema does not, the description ends with it.
const STATED_DEFAULT = / The default is `?([^\s`]+)`?\.$/;

function row({ path, schema, required }: Key): string[] {
  const { description = "" } = schema;
  if (!/^[A-Z`].*\.$/s.test(description))
    throw new Error(`Describe the configuration key ${path} in src/config, in whole sentences.`);
  const given = schema.default ?? STATED_DEFAULT.exec(description)?.[1];
  const text = typeof given === "object" ? JSON.stringify(given) : String(given ?? "");
  const absent = /by default/i.test(description) && given === undefined ? "see meaning" : "none";
  const shown = ["", "[]", "{}"].includes(text) ? absent : code(text);
  return [code(path), typeOf(schema), required ? "required" : shown, description.replace(STATED_DEFAULT, "")];
}

const keyTable = (keys: Key[]) => table(["Key", "Type", "Default", "Meaning"], keys.map(row));

function serviceSections(service: Schema): string[] {
  const shared = keysOf(toJsonSchema(settings));
  const isShared = (path: string) => shared.some((key) => key.path === path);
  const own = keysOf(service).filter(({ path }) => !isShared(path.replace(/^operations\.NAME\./, "")));
  return [
    keyTable(own.map((key) => ({ ...key, path: key.path.replace("operations.NAME", "operations.SELECTOR") }))),
    "### Settings of a service or an operation",
    "Each of these keys can stand under `services.NAME`, or under one entry of its `operations`.",
    keyTable(shared),
  ];
}

function section(key: string, schema: Schema): string[] {
  if (keysOf(schema).length === 0) return [];
  const entry = schema.properties ? undefined : asSchema(schema.additionalProperties);
  const lead = [`## ${key}`, `These keys stand under ${code(entry ? `${key}.NAME` : key)}.`];
  if (entry && key === "services") return [...lead, ...serviceSections(entry)];
  if (entry && key === "credentials")
    return [
      ...lead,
      ...branchesOf(entry).flatMap((kind) => [`### ${asSchema(kind.properties?.type)?.const}`, keyTable(keysOf(kind))]),
    ];
  return [...lead, keyTable(keysOf(entry ?? schema))];
}

export function configurationPage(): string {
  const root = toJsonSchema(configSchema);
  const topLevel = keysOf(root).filter(({ path }) => !/[.[]/.test(path));
  return page(
    "Configuration reference",
    "This page lists every key of `monban.yaml`. [Configuration](../configuration.md) explains how files are merged, and how to write a [secret, selector, place, field path, duration or expression](../configuration.md#notation). In a key, `NAME` is a name that you choose, and `[]` is an item of a list.",
    "## Top level",
    keyTable(topLevel),
    ...topLevel.flatMap(({ path, schema }) => section(path, schema)),
  );
}
