// Turns a stored write into the cells of one row.
import type { Change, DraftContent } from "../../../approvals/content.ts";
import type { Names } from "../../../approvals/names/look-up.ts";
import { fieldKeys, segmentsOf } from "../../../approvals/places.ts";
import type { Draft } from "../../../state/stores/drafts/types.ts";

/** A draft, or a step of a plan, with all that its row needs. */
export interface Write {
  authorId: string;
  /** A step's number, or a draft's position on the page. */
  number: number;
  draft: Draft;
  /** Absent once it is no longer kept, or where it is withheld from this person. */
  content?: DraftContent;
  withholdsValues?: boolean;
  names: Names;
}

/** A place in a request without its list positions, which the same value has in every row. */
export interface Field {
  /** Such as `body.details[].amount`. */
  path: string;
  /** `path`, `query`, `headers`, `cookies`, `body`, or `record` for a record that cannot be compared with the body. */
  part: string;
  keys: string[];
  /** The outermost list that it is in, and how many of `keys` lead to that. */
  list?: { path: string; depth: number };
}

export interface Cell {
  field: Field;
  /** Which item of the field's list it belongs to. */
  line?: string;
  /** Its positions in any further lists inside that item. */
  inner?: string;
  label?: string;
  /** `context` is a value of the present record that the write does not change. It tells which record this is. */
  kind: "value" | "context" | "changed" | "added" | "removed" | "unsent";
  value?: unknown;
  old?: unknown;
  nameKey?: string;
  oldNameKey?: string;
  file?: true;
}

export const isBlank = (value: unknown): boolean =>
  value === undefined || value === null || value === "" || (Array.isArray(value) && value.length === 0);

export const clearsValue = ({ kind, old, value }: Cell): boolean =>
  !isBlank(old) && (kind === "unsent" || (kind === "changed" && isBlank(value)));

type Location = Pick<Cell, "field" | "line" | "inner">;

function locate(place: string): Location {
  const segments = segmentsOf(place);
  const pathTo = (end: number) =>
    segments
      .slice(0, end)
      .map(({ key }, index) => (key === undefined ? "[]" : `${index > 0 ? "." : ""}${key.replaceAll(".", "\\.")}`))
      .join("");
  const [part = "", ...keys] = fieldKeys(segments);
  const listAt = segments.findIndex(({ item }) => item !== undefined);
  const [line, ...inner] = segments.flatMap(({ item }) => item ?? []);
  const list = listAt < 0 ? undefined : { path: pathTo(listAt), depth: listAt - 1 };
  const positions = inner.map((item) => (/^\d+$/.test(item) ? Number(item) + 1 : item));
  return { field: { path: pathTo(segments.length), part, keys, list }, line, inner: positions.join("-") || undefined };
}

/** Returns a function that gives a write's cells. It remembers places, because every row repeats them. */
export function cellReader(): (content: DraftContent) => Cell[] {
  const locations = new Map<string, Location>();
  function locationOf(place: string): Location {
    const location = locations.get(place) ?? locate(place);
    locations.set(place, location);
    return location;
  }

  function changeCell(change: Change, isComparable: boolean): Cell {
    const { place, label, kind, before, after, nameKey, oldNameKey } = change;
    const location = locationOf(`${isComparable ? "body" : "record"}.${place}`);
    if (!isComparable || kind === "same" || kind === "present")
      return { ...location, label, kind: "context", value: before, nameKey: oldNameKey };
    return { ...location, label, kind, value: after, old: before, nameKey, oldNameKey };
  }

  return (content) => {
    const isComparable = isUpdate(content);
    const values = content.values.map(({ place, ...rest }): Cell => ({ ...rest, ...locationOf(place), kind: "value" }));
    const changes = (content.changes ?? []).map((change) => changeCell(change, isComparable));
    return [
      ...values.filter(({ field }) => !isComparable || field.part !== "body"),
      ...changes.filter(({ kind, old }) => kind !== "removed" || !isBlank(old)),
    ];
  };
}

/** Whether the write was compared with the present record, so that its page can show just what changes. */
export const isUpdate = ({ method, changes }: DraftContent): boolean =>
  changes !== undefined && method !== "DELETE" && changes.every(({ kind }) => kind !== "present");
