import { z } from "zod";
import { isRecord, mapValues } from "../../base/json.ts";
import { configSchema } from "../../config/schema.ts";
import { DROPPABLE } from "./load.ts";

/** The JSON Schema for editors. No key is required, since a preset may supply it, and an entry may be `false`. */
export function editorSchema(): object {
  const schema = z.toJSONSchema(configSchema, {
    io: "input",
    unrepresentable: "any",
    override({ jsonSchema }) {
      delete jsonSchema.required;
      if (jsonSchema.oneOf) Object.assign(jsonSchema, { anyOf: jsonSchema.oneOf, oneOf: undefined });
    },
  });
  const properties = mapValues(schema.properties ?? {}, (section, name) =>
    DROPPABLE.includes(name) && isRecord(section)
      ? { ...section, additionalProperties: { anyOf: [section.additionalProperties, { const: false }] } }
      : section,
  );
  return { ...schema, title: "monban.yaml", properties };
}
