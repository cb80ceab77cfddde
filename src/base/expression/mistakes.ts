import { compareNumbers, isNumeric, isRecord, type Numeric, textOf } from "../json.ts";
import { compareDates, isDate } from "./dates.ts";
import { readNumber } from "./decimal.ts";
import { DataShapes, type Field, FieldTracker } from "./missing-fields.ts";
import type { Node } from "./syntax.ts";
import { describe, isBlank, type Sortable, shorten } from "./values.ts";

const MAX_MISTAKES = 5;
const MAX_AMOUNT_LENGTH = 40;
const MAX_ITEMS_INSPECTED = 20;
const AMOUNT = /^\s*[¥￥$€£]?([+-]?[\d,]*\.?\d+)[円%]?\s*$/;

export interface Mistake {
  /** A sentence without its subject, as in "reads the field "amout", which no row has." */
  message: string;
  /** True where all that is known is that a field is missing, with no idea of what was meant. */
  isVague?: boolean;
}

/** What is known of the data besides its values. */
export interface DataFacts {
  /** The data may have come from XML, where a list of one row looks like the row itself. */
  mayBeXml?: boolean;
  /** A value of the data's form, with every field that the data may have. */
  outline?: unknown;
  /** Whether `parent` says that its list `name` holds only the first of its rows. */
  isCutShort?(parent: Record<string, unknown>, name: string): boolean;
}

/** The number that a person would see in text such as `900` or `¥1,200`. */
function readAmount(value: unknown): Numeric | null {
  if (typeof value !== "string" || value.length > MAX_AMOUNT_LENGTH) return null;
  const digits = AMOUNT.exec(value)?.[1]?.replaceAll(",", "");
  if (digits === undefined) return null;
  return digits.length < 16 ? Number(digits) : readNumber(digits);
}

/** Whether `text` is the number or boolean `value` written as text. */
function isTextOf(text: unknown, value: unknown): boolean {
  if (typeof text !== "string") return false;
  if (typeof value === "boolean") return text === textOf(value);
  const amount = isNumeric(value) ? readAmount(text) : null;
  return amount !== null && compareNumbers(amount, value as Numeric) === 0;
}

/** Whether `number` is the boolean `flag` as a database holds it. */
const isNumberOf = (number: unknown, flag: unknown) => typeof flag === "boolean" && number === Number(flag);

/** Text with a digit is left alone, because ids often do differ only in case. */
const differOnlyInCase = (a: unknown, b: unknown) =>
  typeof a === "string" &&
  typeof b === "string" &&
  a.length === b.length &&
  a.length > 1 &&
  a.toLowerCase() === b.toLowerCase() &&
  !/\d/.test(a);

const holdsItem = (list: unknown, item: unknown) =>
  item !== null && Array.isArray(list) && list.slice(0, MAX_ITEMS_INSPECTED).includes(item);

const holdsField = (object: unknown, value: unknown) => isRecord(object) && holdsItem(Object.values(object), value);

/**
 * Watches an evaluation for signs that the expression does not mean what its author thinks. Each sign rests on the data:
 * text that is ordered as text is reported only where ordering it as numbers would give another answer.
 * `source` is always the part of the expression that a warning quotes.
 */
export class Mistakes {
  readonly #data: unknown;
  readonly #facts: DataFacts;
  readonly #fields = new FieldTracker();
  readonly #messages = new Map<string, string>();
  readonly #droppedRows = new WeakMap<unknown[], number>();
  readonly #partsWithoutValues = new Set<string>();
  readonly #countedObjects = new Map<string, object>();
  /** Whether a total or an average went without some of its values. */
  lostValues = false;
  /** Whether numbers, dates or booleans were compared in a form that changes the answer, such as text. */
  miscompared = false;

  constructor(data: unknown, facts: DataFacts = {}) {
    this.#data = data;
    this.#facts = facts;
  }

  /** Keeps the first report for each part of the expression. */
  report(source: string, explain: () => string): void {
    if (!this.#messages.has(source)) this.#messages.set(source, `has ${shorten(source, 80)}, which ${explain()}`);
  }

  reportLostValue(source: string, explain: () => string): void {
    this.lostValues = true;
    this.report(source, explain);
  }

  reportMiscompared(source: string, explain: () => string): void {
    this.miscompared = true;
    this.report(source, explain);
  }

  /** A filter such as `type == 'sale' || 'cost'` holds for every row, and `!type == 'sale'` for none. */
  checkFilter(source: string, condition: Node): void {
    if (condition.type === "comparison" && condition.left.type === "not" && condition.right.type === "literal") {
      if (typeof condition.right.value !== "boolean")
        this.report(source, () => "applies ! before it compares. Write != or !(a == b).");
    } else if (condition.type === "or" || condition.type === "and") {
      if (condition.right.type === "literal" && typeof condition.right.value !== "boolean")
        this.report(
          source,
          () => "has a bare value as a condition. Repeat the comparison, as in a == 'x' || a == 'y'.",
        );
      for (const side of [condition.left, condition.right]) this.checkFilter(source, side);
    }
  }

  noteField(field: Field, value: unknown, found: boolean): void {
    if (found && isRecord(value) && Array.isArray(value[field.name]) && this.#facts.isCutShort?.(value, field.name))
      this.reportLostValue(
        field.name,
        () => "is a list of which the reply holds only a part. Read it with its own operation.",
      );
    const firstRow: unknown = Array.isArray(value) ? value[0] : undefined;
    if (isRecord(firstRow) && Object.hasOwn(firstRow, field.name))
      this.report(
        field.name,
        () => `is read from a list, so it gives null. Write [].${shorten(field.name, 60)} for each row.`,
      );
    else this.#fields.note(field, value, found);
  }

  /** `path` gave nothing, and the expression went on to another field, as in `title.text || title`. */
  noteAlternative(path: Node): void {
    const last = path.type === "child" ? path.right : path;
    if (last.type === "field") this.#fields.noteAlternative(last);
  }

  /** An index or a projection met a value that it cannot go through. */
  noteWrongContainer(source: string, value: unknown, wanted: "a list" | "an object"): void {
    // Testing for blankness lists an object's keys, so a part that was already reported skips it.
    if (this.#messages.has(source) || isBlank(value)) return;
    const advice = wanted === "a list" ? " to_array() makes a list of a single row." : "";
    this.report(source, () => `needs ${wanted} and got ${describe(value)}, so it gives null.${advice}`);
  }

  /** Two values were found to differ. */
  checkUnequal(source: string, left: unknown, right: unknown): void {
    if (isTextOf(left, right) || isTextOf(right, left))
      this.reportMiscompared(
        source,
        () =>
          `compares ${describe(left)} with ${describe(right)}, and they are never equal. Text goes in single quotes and other values in backticks; to_number() converts.`,
      );
    else if (isNumberOf(left, right) || isNumberOf(right, left))
      this.reportMiscompared(
        source,
        () => "compares a number with a boolean, and they are never equal. Write both in one form.",
      );
    else if (differOnlyInCase(left, right))
      this.report(
        source,
        () => `tells ${describe(left)} from ${describe(right)}. If case does not matter, use lower().`,
      );
    else if (typeof left === "string" && typeof right === "string")
      this.#checkDates(source, left, right, (order) => order !== 0);
    else if (holdsItem(left, right) || holdsItem(right, left))
      this.report(source, () => "compares a whole list with one of its items. Use contains(list, item).");
    else if (holdsField(left, right) || holdsField(right, left))
      this.report(source, () => "compares a whole object with the value of one of its fields. Name that field.");
  }

  /** `<` or its like met values that have no order. A missing value is expected to match nothing. */
  noteUnordered(source: string, left: unknown, right: unknown): void {
    if ([left, right].some((value) => value === null || value === "")) return;
    this.reportMiscompared(
      source,
      () =>
        `compares ${describe(left)} with ${describe(right)}, so it never holds. Both must be numbers or both text; to_number() converts.`,
    );
  }

  /** `givesSameAnswer` is asked about the order that the two texts have as numbers or dates. */
  checkTextComparison(source: string, left: string, right: string, givesSameAnswer: (order: number) => boolean): void {
    const a = readAmount(left);
    const b = a === null ? null : readAmount(right);
    if (a !== null && b !== null && !givesSameAnswer(compareNumbers(a, b))) this.#reportTextOrder(source, left, right);
    this.#checkDates(source, left, right, givesSameAnswer);
  }

  #checkDates(source: string, left: string, right: string, givesSameAnswer: (order: number) => boolean): void {
    const order = compareDates(left, right);
    if (order === undefined || givesSameAnswer(order)) return;
    this.reportMiscompared(
      source,
      () =>
        `compares ${describe(left)} with ${describe(right)} as text, and as dates they give another answer. Write both in one form: date[:10] is the day, and days_between() reads time zones.`,
    );
  }

  checkSorted(source: string, keys: Sortable[]): void {
    const texts = keys.filter((key) => readAmount(key) !== null || isDate(key)) as string[];
    for (let index = 1; index < texts.length && !this.#messages.has(source); index++)
      this.checkTextComparison(source, texts[index - 1] as string, texts[index] as string, (order) => order <= 0);
  }

  /** `best` was chosen as the largest key, or for a `direction` of -1 the smallest. */
  checkExtreme(source: string, keys: Sortable[], best: Sortable | undefined, direction: 1 | -1): void {
    if (typeof best !== "string") return;
    const texts = keys as string[];
    if (readAmount(best) !== null || isDate(best)) {
      for (const key of texts) this.checkTextComparison(source, key, best, (order) => order !== direction);
      return;
    }
    // A placeholder such as "-" or "n/a" has won over what are mostly amounts.
    const amounts = texts.filter((key) => readAmount(key) !== null);
    if (amounts.length * 2 > texts.length) this.#reportTextOrder(source, best, amounts[0] as string);
  }

  #reportTextOrder(source: string, a: string, b: string): void {
    this.reportMiscompared(
      source,
      () => `orders ${describe(a)} and ${describe(b)} as text, not by size. Use to_number() if they are numbers.`,
    );
  }

  /** A projection left out rows that gave null. That is often meant, so only `checkNoRowDropped` reports it. */
  noteDroppedRows(results: unknown[], count: number): void {
    this.#droppedRows.set(results, count);
  }

  checkNoRowDropped(source: string, list: unknown[], consequence: string): void {
    const dropped = this.#droppedRows.get(list);
    if (!dropped) return;
    if (list.length === 0) this.#partsWithoutValues.add(source);
    this.reportLostValue(
      source,
      () =>
        `leaves out ${dropped} of ${dropped + list.length} rows for having no value, ${consequence}. Filter them out or give them a default.`,
    );
  }

  noteCharactersCounted(source: string, text: string): void {
    if (text === this.#data)
      this.report(source, () => "counts the characters of a reply that is text, and not its rows.");
    else if (/^\[\s*[{\]]/.test(text))
      this.report(source, () => "counts the characters of JSON that is held as text, and not its rows.");
  }

  noteFieldsCounted(source: string, object: object): void {
    const lists = object === this.#data ? Object.entries(object).filter(([, value]) => Array.isArray(value)) : [];
    const [listName] = lists.length === 1 ? (lists[0] ?? []) : [];
    if (listName)
      this.report(source, () => `counts the reply's fields. To count rows, use length(${shorten(listName, 60)}).`);
    if (this.#facts.mayBeXml && !this.#countedObjects.has(source)) this.#countedObjects.set(source, object);
  }

  readsMissingField(): boolean {
    return !this.#fields.missing(() => new DataShapes(this.#data, this.#facts.outline)).next().done;
  }

  /** The likely mistakes so far, missing fields first, because they often cause the others. */
  list(): Mistake[] {
    let shapes: DataShapes | undefined;
    const getShapes = () => {
      shapes ??= new DataShapes(this.#data, this.#facts.outline);
      return shapes;
    };
    const mistakes = new Map<string, Mistake>();
    for (const { problem, suggestion } of this.#fields.missing(getShapes)) {
      mistakes.set(problem, { message: suggestion ? `${problem} ${suggestion}` : problem, isVague: !suggestion });
      if (mistakes.size === MAX_MISTAKES) break;
    }
    // A missing field already explains why no row had a value.
    if (mistakes.size > 0) for (const source of this.#partsWithoutValues) this.#messages.delete(source);
    for (const [source, object] of this.#countedObjects)
      if (getShapes().isInData(object))
        this.report(
          source,
          () => "counts the fields of one object, such as a single XML row. To count rows, use length(to_array(…)).",
        );
    const others = Array.from(this.#messages.values(), (message) => ({ message }));
    return [...mistakes.values(), ...others].slice(0, MAX_MISTAKES);
  }
}
