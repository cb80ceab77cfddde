import { z } from "zod";
import { isRecord, own } from "../../base/json.ts";
import { closest } from "../../base/nearest.ts";
import { configSchema } from "../../config/schema.ts";
import type { KeyPath } from "./layer.ts";

export interface Mistake {
  path: KeyPath;
  message: string;
}

type Json = Record<string, unknown>;

let jsonSchema: Json | undefined;

function configJsonSchema(): Json {
  jsonSchema ??= z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" });
  return jsonSchema;
}

const choices = (schema: unknown): Json[] =>
  isRecord(schema) ? [schema, ...[schema.anyOf, schema.oneOf].flat().flatMap(choices)] : [];

function keysAt(path: KeyPath): string[] {
  const child = (schema: Json, key: PropertyKey) =>
    typeof key === "number"
      ? schema.items
      : (own(schema.properties as Json, String(key)) ?? schema.additionalProperties);
  const schemas = path.reduce((all, key) => all.flatMap((schema) => choices(child(schema, key))), [configJsonSchema()]);
  return schemas.flatMap(({ properties }) => Object.keys(properties ?? {}));
}

export function mistakesIn(issues: readonly z.core.$ZodIssue[], within: KeyPath = []): Mistake[] {
  return issues.flatMap((issue): Mistake[] => {
    const path = [...within, ...issue.path];
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => {
        const [near] = closest(
          key,
          keysAt(path).filter((other) => other !== key),
          1,
        );
        return { path: [...path, key], message: `unknown key${near ? `. Did you mean "${near}"?` : ""}` };
      });
    }
    if (issue.code === "invalid_key") return mistakesIn(issue.issues, path);
    // For a union, report the errors of the branch that accepts this type of value.
    const wrongKind = ({ code, path }: z.core.$ZodIssue) => path.length === 0 && /^invalid_(type|value)$/.test(code);
    const fitting = issue.code === "invalid_union" && issue.errors.find((branch) => !branch.some(wrongKind));
    if (fitting) return mistakesIn(fitting, path);
    return [
      { path, message: issue.message.replace(/^Invalid \w+: /, "").replace("received undefined", "but it is missing") },
    ];
  });
}
