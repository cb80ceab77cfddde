import { isExactNumber } from "../json.ts";
import { ExpressionError, TooCostlyError } from "./errors.ts";

const MAX_STEPS = 3_000_000;
const CHARACTERS_PER_STEP = 8;
const ITEMS_PER_STEP = 4;
const STEPS_PER_LARGE_OBJECT_KEY = 4;
export const LARGE_OBJECT_KEYS = 100;

/** Limits the time and memory of one evaluation. A step is about the work of evaluating one node. */
export class Budget {
  #steps = 0;
  #paidFor?: Set<string>;

  spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) throw new TooCostlyError("it takes too many steps");
  }

  /** Pays for work whose result is cached under `key`, the first time only. */
  spendOnce(key: string, steps: number): void {
    this.#paidFor ??= new Set();
    if (!this.#paidFor.has(key)) this.spend(steps);
    this.#paidFor.add(key);
  }

  spendOnCharacters(count: number): void {
    this.spend(count / CHARACTERS_PER_STEP);
  }

  /** Pays for listing the keys of an object. V8 keeps a large object as a hash table, whose keys it must sort first. */
  spendOnKeys(count: number): void {
    this.spend(count > LARGE_OBJECT_KEYS ? count * STEPS_PER_LARGE_OBJECT_KEY : count / ITEMS_PER_STEP);
  }

  /** Pays for reading or copying a value, without what is nested in it. */
  spendOnTopLevel(value: unknown): void {
    if (typeof value === "string") this.spendOnCharacters(value.length);
    else if (Array.isArray(value)) this.spend(value.length / ITEMS_PER_STEP);
    else if (isExactNumber(value)) this.spendOnCharacters(value.rawJSON.length);
    else if (typeof value === "object" && value !== null) this.spendOnKeys(Object.keys(value).length);
  }

  /** Pays for writing a value out. `[@, @]` doubles a value without copying it, so only a walk finds its true size. */
  spendOnWhole(value: unknown): void {
    this.spend(1);
    if (typeof value === "function")
      throw new ExpressionError("& only belongs before an argument, as in sort_by(rows, &id)");
    if (typeof value !== "object" || value === null || isExactNumber(value)) this.spendOnTopLevel(value);
    else if (Array.isArray(value)) for (const item of value) this.spendOnWhole(item);
    else
      for (const key of Object.keys(value)) {
        // A key of ordinary length is covered by the step for its value.
        this.spend(key.length >> 5);
        this.spendOnWhole((value as Record<string, unknown>)[key]);
      }
  }
}
