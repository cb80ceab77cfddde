import { nearest } from "../../base/nearest.ts";
import { keysOf } from "../../base/paths.ts";
import type { Schema, SchemaTable } from "../../catalog/operation.ts";
import { keysOfPlace, PART_OF, parameterAt, placeOf } from "../../catalog/places.ts";
import { branchesOf, itemOf, schemaAt, view } from "../../catalog/schema-view.ts";
import { selects } from "../../catalog/selector.ts";
import type { Settings } from "../../config/settings.ts";
import type { Compilation, CompiledOperation } from "../compilation.ts";
import type { KeyPath } from "../config/layer.ts";
import type { DeclaredReply, DocumentSchema } from "../operation/reply-schemas.ts";
import { pathsIn, plainPathOf } from "./expression-names.ts";
import { findFields, findUnknownName, type Mismatch } from "./reply-fields.ts";

/** An operation with what is needed to look names up in its request and its reply. */
export interface CheckedOperation extends CompiledOperation {
  schemas: SchemaTable;
  settings: Settings;
  replies: DocumentSchema[];
  /** The replies of every status and media type. */
  allReplies(): DeclaredReply[];
}

export type OperationsByService = Record<string, CheckedOperation[]>;

export const selected = (operations: CheckedOperation[] | undefined, selector: string) =>
  (operations ?? []).filter(({ route }) => selects(selector, route));

export const didYouMean = (name: string, candidates: Iterable<string>) => {
  const suggestion = nearest(name, candidates);
  return suggestion ? `Did you mean "${suggestion}"?` : "Correct or remove it.";
};

const REQUEST_PARTS = [...Object.values(PART_OF), "body"];

/** The fields that an object schema, or the items of a list, declare in any branch. */
function fieldNames(schema: Schema | undefined, schemas: SchemaTable): string[] {
  const flat = itemOf(schema, schemas) ?? view(schema ?? {}, schemas);
  return [flat, ...branchesOf(flat)].flatMap((part) => Object.keys(view(part, schemas).properties ?? {}));
}

/** Whether a request can have a value at `place`: it is declared, or it is inside a free-form object. */
function acceptsPlace({ operation, schemas, settings }: CheckedOperation, place: string): boolean {
  const [part, ...keys] = keysOfPlace(place);
  if (REQUEST_PARTS.includes(place)) return true;
  if (settings.relax?.includes("undeclared") && (part === "query" || part === "body")) return true;
  if (part !== "body")
    return operation.parameters.some(
      (each) =>
        each === parameterAt(operation, place) ||
        (place.startsWith(`${placeOf(each)}.`) &&
          declaresOrAllows(each.schema, place.slice(placeOf(each).length + 1).split("."), schemas)),
    );
  return declaresOrAllows(operation.body?.schema, keys, schemas);
}

/** Whether a value can have the nested field at `keys`. */
function declaresOrAllows(root: Schema | undefined, keys: string[], schemas: SchemaTable): boolean {
  let schema = root;
  for (const key of keys) {
    if (!schema) return false;
    const flat = itemOf(schema, schemas) ?? view(schema, schemas);
    const isObject = flat.type === undefined || [flat.type].flat().includes("object");
    const isFreeForm =
      flat.additionalProperties ||
      flat.patternProperties ||
      flat.discriminator ||
      (isObject && fieldNames(schema, schemas).length === 0);
    const field = schemaAt(schema, [key], schemas);
    if (!field) return Boolean(isFreeForm);
    schema = field;
  }
  return true;
}

function placesBeside({ operation, schemas }: CheckedOperation, place: string): string[] {
  const [part, ...keys] = keysOfPlace(place);
  const parents = part === "body" ? keys.slice(0, -1) : [];
  const fields = fieldNames(schemaAt(operation.body?.schema, parents, schemas), schemas);
  return [...operation.parameters.map(placeOf), ...fields.map((name) => ["body", ...parents, name].join("."))];
}

const hint = (suggestion?: string) =>
  suggestion ? `Did you mean "${suggestion}"?` : "Correct it, or declare it in an overlay.";

/** Warns of the setting at `path`, unless a preset wrote it: the user cannot correct that one. */
export function warnAt({ locate, mistake, warn }: Compilation, path: KeyPath, message: string): void {
  if (!locate(path).preset) warn(mistake(path, message).message);
}

/** Looks up the names in settings among the operations that they apply to, and warns of each that none of them has. */
export class NameChecker {
  readonly #compilation: Compilation;
  readonly #path: KeyPath;
  readonly #operations: CheckedOperation[];
  readonly #replies: DocumentSchema[];

  /** The keys that the methods take continue `path`. `replies` are by default those of all the operations. */
  constructor(compilation: Compilation, path: KeyPath, operations: CheckedOperation[], replies?: DocumentSchema[]) {
    this.#compilation = compilation;
    this.#path = path;
    this.#operations = operations;
    this.#replies = replies ?? operations.flatMap((operation) => operation.replies);
  }

  warn(keys: KeyPath, message: string): void {
    warnAt(this.#compilation, [...this.#path, ...keys], message);
  }

  /** A place in the request, such as `query.limit`. */
  place(keys: KeyPath, place: string): void {
    if (this.#operations.length === 0 || this.#operations.some((each) => acceptsPlace(each, place))) return;
    const candidates = new Set(this.#operations.flatMap((each) => placesBeside(each, place)));
    const nameOf = (text: string) => text.slice(text.lastIndexOf(".") + 1);
    const name = nearest(nameOf(place), [...candidates].map(nameOf));
    const suggestion = [...candidates].find((candidate) => nameOf(candidate) === name);
    this.warn(keys, `no operation that it applies to has ${place}. ${hint(suggestion)}`);
  }

  /** JMESPath over the request. */
  requestExpression(keys: KeyPath, expression: unknown): void {
    if (typeof expression !== "string") return;
    const places = pathsIn(expression).filter(([part = ""]) => REQUEST_PARTS.includes(part));
    for (const place of new Set(places.map((path) => path.join(".")))) this.place(keys, place);
  }

  /** Keys joined by dots, into the reply. */
  field(keys: KeyPath, path: string | undefined): void {
    if (path && this.#replies.length > 0) this.#warnOfField(keys, findFields(this.#replies, keysOf(path)).mismatch);
  }

  /** JMESPath over the reply. A plain path is followed exactly; in any other, each name must be a field somewhere. */
  replyExpression(keys: KeyPath, expression: string | undefined): void {
    if (!expression || this.#replies.length === 0) return;
    const path = plainPathOf(expression);
    this.#warnOfField(
      keys,
      path ? findFields(this.#replies, path).mismatch : findUnknownName(this.#replies, pathsIn(expression).flat()),
    );
  }

  #warnOfField(keys: KeyPath, mismatch: Mismatch | undefined): void {
    if (mismatch)
      this.warn(keys, `no reply that it applies to has "${mismatch.name}" there. ${hint(mismatch.suggestion)}`);
  }
}
