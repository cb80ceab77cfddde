import { exec, type JsonValue } from "jsonpath-rfc9535";
import { isRecord, own } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";
import { type Json, recordOf } from "./parse.ts";
import { copyWithOrigins } from "./source-lines.ts";

type Keys = (string | number)[];

function mergeInto(target: unknown, update: unknown): unknown {
  if (Array.isArray(target)) return target.concat(update);
  if (!isRecord(target) || !isRecord(update)) return update;
  const changed = Object.entries(update).map(([key, value]) => [key, mergeInto(own(target, key), value)]);
  return { ...target, ...Object.fromEntries(changed) };
}

function targetsOf(document: Json, expression: unknown, where: string): { value: unknown; keys: Keys }[] {
  const found: { value: unknown; keys: Keys }[] = [];
  // The library reports keys as they stand in a normalized path, with quotes escaped.
  const plain = (key: string | number) => (typeof key === "string" ? key.replace(/\\(['\\])/g, "$1") : key);
  try {
    exec(document as JsonValue, String(expression), (value, keys) => found.push({ value, keys: keys.map(plain) }));
  } catch {
    throw new UserError(`${where}: ${expression} is not a JSONPath. Write one such as $.paths['/items'].get.`);
  }
  return found;
}

const parentOf = (document: Json, keys: Keys) =>
  keys.slice(0, -1).reduce<Json>((parent, key) => parent[key] as Json, document);

function remove(document: Json, targets: Keys[]): void {
  const unique = [...new Map(targets.map((keys) => [JSON.stringify(keys), keys])).values()];
  const entries = unique.map((keys) => ({ parent: parentOf(document, keys), key: keys.at(-1) ?? "" }));
  // Remove the last list items first, so that the indexes of the others stay valid.
  for (const { parent, key } of entries.sort((a, b) => (Number(b.key) || 0) - (Number(a.key) || 0))) {
    if (Array.isArray(parent)) parent.splice(Number(key), 1);
    else delete parent[key];
  }
}

/** Applies an OpenAPI Overlay (1.0 or 1.1) in place. */
export function applyOverlay(document: Json, overlay: unknown, file: string, warn: (message: string) => void): void {
  const { actions } = recordOf(overlay);
  if (!Array.isArray(actions))
    throw new UserError(`${file} is no Overlay. It needs "overlay: 1.0.0" and a list of "actions".`);
  for (const [index, action] of actions.map(recordOf).entries()) {
    const where = `${file}, action ${index + 1}`;
    const targets = targetsOf(document, action.target, where);
    if (targets.length === 0) warn(`${where}: ${action.target} matches nothing. Correct or remove the action.`);
    if (action.remove === true) {
      remove(
        document,
        targets.map(({ keys }) => keys),
      );
      continue;
    }
    const update = action.copy === undefined ? action.update : targetsOf(document, action.copy, where)[0]?.value;
    if (update === undefined)
      throw new UserError(`${where} has nothing to apply. Give it update, copy or remove: true.`);
    for (const { keys } of targets) {
      const [parent, key] = [parentOf(document, keys), keys.at(-1)];
      if (key === undefined) Object.assign(document, mergeInto(document, copyWithOrigins(update)));
      else parent[key] = mergeInto(parent[key], copyWithOrigins(update));
    }
  }
}
