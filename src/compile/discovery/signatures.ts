import { clip } from "../../catalog/prose.ts";
import { view } from "../../catalog/schema-view.ts";
import type { CompiledService } from "../compilation.ts";

const MAX_LIST_LENGTH = 300;

/** For each operation, the names of its arguments on one line. */
export function signaturesOf({ operations, schemas }: CompiledService): string[] {
  return operations.map(({ operation: { parameters, body } }) => {
    const { properties = {}, required = [] } = view(body?.schema ?? {}, schemas);
    const named = (location: string) => parameters.filter((each) => each.in === location && !each.supplied);
    const fields = Object.entries(properties).filter(([, field]) => !field.readOnly && !field.supplied);
    const lists = {
      query: named("query"),
      headers: [...named("header"), ...named("cookie")],
      body: fields.map(([name]) => ({ name, required: required.includes(name) })),
    };
    const parts = Object.entries(lists).map(([part, members]) => {
      const names = members.map(({ name, required }) => (required ? `${name}*` : name));
      const requiredFirst = names.sort((a, b) => Number(b.endsWith("*")) - Number(a.endsWith("*")));
      return names.length > 0 ? `${part}: ${clip(requiredFirst.join(", "), MAX_LIST_LENGTH)}` : "";
    });
    return parts.filter(Boolean).join("; ");
  });
}
