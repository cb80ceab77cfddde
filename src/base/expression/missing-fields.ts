import { isRecord, own } from "../json.ts";
import { nearest } from "../nearest.ts";
import type { NodeOf } from "./syntax.ts";
import { describe, shorten } from "./values.ts";

const MAX_SAMPLES = 20;
const MAX_CANDIDATES = 500;

export type Field = NodeOf<"field">;

/** All the values at one path of the data, such as every `items[].partner`. */
interface Shape {
  path: string;
  fields: Map<string, Shape>;
  /** The part of the outline that describes these values. */
  outline: unknown;
  items?: Shape;
}

/** Which fields the objects of the data have, taken together by path. */
export class DataShapes {
  readonly #shapeOfObject = new Map<unknown, Shape>();
  readonly #firstPathOfField = new Map<string, string>();

  /** `outline` has the data's form, with every field that the data may have. */
  constructor(data: unknown, outline?: unknown) {
    const queue: [unknown, Shape][] = [[data, { path: "", fields: new Map(), outline }]];
    for (const [value, shape] of queue) {
      if (Array.isArray(value)) {
        shape.items ??= { path: `${shape.path}[]`, fields: new Map(), outline: [shape.outline].flat()[0] };
        for (const item of value) if (typeof item === "object") queue.push([item, shape.items]);
      } else if (isRecord(value)) {
        this.#shapeOfObject.set(value, shape);
        for (const name of Object.keys(value)) {
          const field = shape.fields.get(name) ?? this.#addField(shape, name);
          if (typeof value[name] === "object") queue.push([value[name], field]);
        }
      }
    }
  }

  #addField(parent: Shape, name: string): Shape {
    const outline = isRecord(parent.outline) ? own(parent.outline, name) : undefined;
    const field = { path: parent.path ? `${parent.path}.${name}` : name, fields: new Map(), outline };
    parent.fields.set(name, field);
    if (!this.#firstPathOfField.has(name)) this.#firstPathOfField.set(name, field.path);
    return field;
  }

  /** False for an object that the expression built. */
  isInData(object: unknown): boolean {
    return this.#shapeOfObject.has(object);
  }

  /** The fields of these objects and of all others at the same paths, including rows that a filter left out. */
  fieldsLike(objects: object[]): Set<string> {
    const sources = new Set(objects.map((object) => this.#shapeOfObject.get(object)?.fields ?? object));
    return new Set(
      [...sources].flatMap((source) => (source instanceof Map ? [...source.keys()] : Object.keys(source))),
    );
  }

  /** Whether the outline gives one of these objects this field. */
  declares(objects: object[], name: string): boolean {
    const outlines = objects.map((object) => this.#shapeOfObject.get(object)?.outline);
    return outlines.some((outline) => isRecord(outline) && Object.hasOwn(outline, name));
  }

  pathOf(name: string): string | undefined {
    return this.#firstPathOfField.get(name);
  }
}

export interface MissingField {
  problem: string;
  /** What was probably meant. */
  suggestion?: string;
}

function suggest({ name, quoted }: Field, rows: object[], fields: Set<string>, shapes: DataShapes): string | undefined {
  if (name === "true" || name === "false") return `For the value, write \`${name}\` in backticks.`;
  const isValue = rows.some((row) => Object.values(row).includes(name));
  const asText = `For text, write '${shorten(name, 40)}' in single quotes.`;
  if (isValue) return asText;
  const path = shapes.pathOf(name);
  const near = nearest(name, [...fields].slice(0, MAX_CANDIDATES));
  const suggestions = [
    near !== undefined && `The nearest is ${JSON.stringify(shorten(near, 60))}.`,
    path !== undefined && `The reply has it at ${shorten(path, 100)}.`,
    quoted && asText,
  ];
  return suggestions.filter(Boolean).join(" ") || undefined;
}

function looksMisspelt({ name }: Field, fields: Set<string>): boolean {
  const near = nearest(name, [...fields].slice(0, MAX_CANDIDATES));
  return near !== undefined && Math.abs(near.length - name.length) <= 2;
}

/** Finds the fields that an expression reads and that no row has. One that some rows have, or that is declared, is merely optional. */
export class FieldTracker {
  readonly #found = new Set<Field>();
  /** For each field that has not been found yet, some of the values that it was looked for in. */
  readonly #misses = new Map<Field, unknown[]>();
  readonly #withAlternative = new Set<Field>();

  /** The author expects that this field may be absent, so it is reported only if it looks misspelt. */
  noteAlternative(field: Field): void {
    this.#withAlternative.add(field);
  }

  note(field: Field, value: unknown, found: boolean): void {
    if (this.#found.has(field)) return;
    if (found) {
      this.#found.add(field);
      this.#misses.delete(field);
      return;
    }
    const hasNoRows = value === null || value === "" || (Array.isArray(value) && value.length === 0);
    // A bare `null` is a field name too, but a missing field gives the null that was meant.
    if (hasNoRows || (field.name === "null" && !field.quoted)) return;
    const samples = this.#misses.get(field) ?? [];
    if (samples.length < MAX_SAMPLES) samples.push(value);
    this.#misses.set(field, samples);
  }

  /** `getShapes` walks all the data, so it is called only when a field was never found. */
  *missing(getShapes: () => DataShapes): Generator<MissingField> {
    for (const [field, samples] of this.#misses) {
      const name = JSON.stringify(shorten(field.name, 60));
      const rows = samples.filter(isRecord);
      const mayBeAbsent = this.#withAlternative.has(field);
      if (rows.length === 0) {
        if (mayBeAbsent) continue;
        const suggestion = field.quoted ? "For text, use single quotes." : undefined;
        yield { problem: `reads the field ${name} of ${describe(samples[0])}, which has no fields.`, suggestion };
        continue;
      }
      const fields = getShapes().fieldsLike(rows);
      if (fields.has(field.name) || (mayBeAbsent && !looksMisspelt(field, fields))) continue;
      // In double quotes, a declared name that is also a value in the rows was probably meant as text.
      const mayBeText = field.quoted && rows.some((row) => Object.values(row).includes(field.name));
      if (!mayBeText && getShapes().declares(rows, field.name)) continue;
      const suggestion = suggest(field, rows, fields, getShapes());
      yield { problem: `reads the field ${name}, which no row has.`, suggestion };
    }
  }
}
