import Big from "big.js";
import { textOf } from "../../../base/json.ts";
import type { Row } from "./arrange.ts";
import { type Cell, isBlank } from "./cells.ts";
import { type Column, isCurrency } from "./fields.ts";

const DECIMAL = /^(-?)(0|[1-9]\d*)(\.\d+)?$/;
/** Fields whose values make amounts mean different things, such as income and expense. */
const DIRECTION = /^(type|kind|side|entry_side|direction)$/;
/** A sum across such values means nothing: a journal entry of 5,000 would total 10,000. */
const OPPOSITE_SIDE = /^(debit|credit|income|expense)$/i;
const MAX_SUBTOTALS = 6;

/** A number's exact digits with thousands separators, or nothing where it is no plain decimal. */
export function withSeparators(value: unknown): string | undefined {
  const [, sign, whole, fraction = ""] = DECIMAL.exec(textOf(value)) ?? [];
  if (whole === undefined || whole.length > 100) return undefined;
  return `${sign}${BigInt(whole).toLocaleString("en-US")}${fraction}`;
}

export interface Total {
  /** For a subtotal: the column that divides the amounts, and this part's value in it. */
  part?: { column: Column; cell: Cell };
  /** By the path of their column. `old` is set where an update changes the sum. */
  sums: Map<string, { value: string; old?: string }>;
}

function sum(values: unknown[]): string | undefined {
  const filled = values.filter((value) => !isBlank(value));
  // A stand-in has no value yet, so a sum without it would be wrong.
  if (!filled.every((value) => withSeparators(value) !== undefined)) return undefined;
  return filled.reduce<Big>((total, value) => total.plus(textOf(value)), new Big(0)).toFixed();
}

/** Which subtotal a currency or a direction stands for. A line that is removed has only its old one. */
const partValue = (cell: Cell | undefined) =>
  cell?.kind === "removed" || cell?.kind === "unsent" ? cell.old : cell?.value;

function sumsOf(amounts: Column[], rows: Row[], includes: (row: Row, cell: Cell) => boolean): Total["sums"] {
  const sums: Total["sums"] = new Map();
  for (const { path } of amounts) {
    const cells = rows.flatMap((row) => (row.cells.get(path) ?? []).filter((cell) => includes(row, cell)));
    const value = sum(cells.map((cell) => cell.value));
    const isUpdate = cells.some(({ kind }) => kind !== "value" && kind !== "context");
    // A row whose record could not be read has no old value to count.
    const hasOldValues = isUpdate && cells.every(({ kind }) => kind !== "value");
    const old = hasOldValues ? sum(cells.map((cell) => (cell.kind === "context" ? cell.value : cell.old))) : undefined;
    // The upstream may keep or clear a value that is not sent.
    const isKnown = cells.length > 0 && cells.every(({ kind }) => kind !== "unsent");
    if (value !== undefined && isKnown) sums.set(path, { value, old: old === value ? undefined : old });
  }
  return sums;
}

const cellsIn = (rows: Row[], { path }: Column) => rows.flatMap((row) => row.cells.get(path) ?? []);

/** An amount that moves to another currency or direction had its old value under the earlier one. */
function withoutOldWhereMoved(totals: Total[], dividers: Column[], rows: Row[]): Total[] {
  if (!dividers.some((column) => cellsIn(rows, column).some(({ kind }) => kind === "changed"))) return totals;
  return totals.map(({ part, sums }) => ({
    part,
    sums: new Map(Array.from(sums, ([path, { value }]) => [path, { value }])),
  }));
}

function subtotalsBy(column: Column, amounts: Column[], rows: Row[]): Total[] {
  const parts = new Map(cellsIn(rows, column).map((cell) => [textOf(partValue(cell)), cell]));
  if (parts.size < 2 || parts.size > MAX_SUBTOTALS) return [];
  const divided = amounts.filter(({ list }) => !column.list || list?.path === column.list.path);
  const partOf = (row: Row, { line }: Cell) =>
    textOf(partValue(row.cells.get(column.path)?.find((cell) => !column.list || cell.line === line)));
  const subtotals = Array.from(parts, ([text, cell]) => ({
    part: { column, cell: { ...cell, value: partValue(cell) } },
    sums: sumsOf(divided, rows, (row, amount) => partOf(row, amount) === text),
  }));
  return withoutOldWhereMoved(subtotals, [column], rows);
}

/** The totals of the columns of amounts. Different currencies, or debits and credits, are never added together. */
export function totalsOf(columns: Column[], below: Column[], rows: Row[]): Total[] {
  const amounts = columns.filter((column) => column.quantity === "amount" && cellsIn(rows, column).length > 1);
  const varies = ({ path }: Column) =>
    new Set(rows.flatMap((row) => (row.cells.get(path) ?? [undefined]).map((cell) => textOf(partValue(cell))))).size >
    1;
  const all = [...columns, ...below];
  const currencies = all.filter(isCurrency);
  const currency = currencies.find(varies);
  const direction = all.find((column) => DIRECTION.test(column.keys.at(-1) ?? "") && varies(column));
  const divider = currency ?? direction;
  const subtotals = divider ? subtotalsBy(divider, amounts, rows) : [];
  const hasSides = subtotals.filter(({ part }) => OPPOSITE_SIDE.test(textOf(part?.cell.value))).length > 1;
  const totals = currency || hasSides ? subtotals : [{ sums: sumsOf(amounts, rows, () => true) }, ...subtotals];
  return withoutOldWhereMoved(totals, currencies, rows).filter(({ sums }) => sums.size > 0);
}
