// Decides where each value of one operation's writes stands: once above the table, in a column, or under its row.
import { canonicalJson, textOf } from "../../../base/json.ts";
import type { Target } from "../../../catalog/catalog.ts";
import { shownTenant } from "../../../state/stores/drafts/types.ts";
import { type Cell, cellReader, isBlank, type Write } from "./cells.ts";
import { type Column, columnOf, isCurrency, wordsOf } from "./fields.ts";

export interface Row {
  write: Write;
  /** By the path of their column. */
  cells: Map<string, Cell[]>;
  /** The items that are shown of each list, by the list's path. */
  lines: Map<string, string[]>;
}

export interface Arrangement {
  rows: Row[];
  /** The same in every row. */
  shared: Column[];
  columns: Column[];
  /** Too long for a column, or one column too many. */
  below: Column[];
}

const MAX_COLUMNS = 11;
const MAX_CELL_LENGTH = 160;
const MAX_CONTEXT_LINES = 5;

const isContext = ({ kind }: Cell) => kind === "context";
const hasWord = ({ keys }: Column, pattern: RegExp) => wordsOf(keys.at(-1) ?? "").some((word) => pattern.test(word));

const isAmount = ({ quantity }: Column) => quantity === "amount";

/** A person knows a record by one value of each of these kinds. */
const IDENTIFYING: ((column: Column, sample: Cell) => boolean)[] = [
  (column) => hasWord(column, /^(name|title|subject|reference|sku)$/) && !hasWord(column, /^origin$/),
  (_, { value }) => /^\d{4}-\d\d-\d\d/.test(textOf(value)),
  ({ list }, { nameKey }) => nameKey !== undefined && !list,
  ({ list }, { nameKey }) => nameKey !== undefined && list !== undefined,
  isAmount,
  (column) => hasWord(column, /^(description|memo|note|notes|summary)$/),
];

/** The record's unchanged fields that are shown beside the changes, to tell which record and which line this is. */
function contextColumns(unchanged: Column[], changed: Column[], cellsOf: (column: Column) => Cell[]): Column[] {
  const filled = unchanged.filter((column) => cellsOf(column).some(({ value }) => !isBlank(value)));
  const changedList = changed.find(({ list }) => list)?.list?.path;
  const list = changedList ?? filled.find((column) => column.list)?.list?.path;
  const [inList, outside] = [
    filled.filter((each) => list && each.list?.path === list),
    filled.filter((each) => !each.list),
  ];
  // Where a line changes, that line's own amount says more than the record's.
  const candidates = changedList ? [...inList, ...outside] : [...outside, ...inList];
  const firstThatFits = (columns: Column[], fits: (typeof IDENTIFYING)[number]) =>
    columns.find((column) => cellsOf(column).some((cell) => !isBlank(cell.value) && fits(column, cell)));
  // A changed amount needs no second amount beside it.
  const kinds = IDENTIFYING.filter((fits) => fits !== isAmount || !firstThatFits(changed, isAmount));
  const chosen = kinds.flatMap((fits) => firstThatFits(candidates, fits) ?? []);
  const isIdentified = IDENTIFYING.some((fits) => firstThatFits(candidates, fits));
  // An amount means nothing without its currency, and the totals are divided by that.
  const currency = [...changed, ...chosen].some(isAmount) ? candidates.filter(isCurrency).slice(0, 1) : [];
  const identifying = isIdentified ? chosen : outside.filter(({ keys }) => keys.at(-1) !== "id").slice(0, 3);
  return [...identifying, ...currency];
}

/** Keeps the lines that the write sends or changes. Of a list that it leaves alone, it keeps the first few. */
function rowOf(write: Write, cells: Cell[]): Row {
  const lines = new Map<string, string[]>();
  const maxContextLines = write.content?.method === "DELETE" ? undefined : MAX_CONTEXT_LINES;
  for (const [list, inList] of Map.groupBy(cells, ({ field }) => field.list?.path)) {
    const linesOf = (some: Cell[]) => [...new Set(some.flatMap(({ line }) => line ?? []))];
    const written = linesOf(inList.filter((cell) => !isContext(cell)));
    if (list !== undefined) lines.set(list, written.length > 0 ? written : linesOf(inList).slice(0, maxContextLines));
  }
  const shownLines = new Map(Array.from(lines, ([list, items]) => [list, new Set(items)]));
  const shown = cells.filter(({ field, line = "" }) => !field.list || shownLines.get(field.list.path)?.has(line));
  return { write, lines, cells: Map.groupBy(shown, ({ field }) => field.path) };
}

const signatureOf = ({ kind, value, old, nameKey, oldNameKey, inner }: Cell) =>
  canonicalJson([kind, value, old, nameKey, oldNameKey, inner]);

function isSameEverywhere({ path, list }: Column, rows: Row[]): boolean {
  const [first] = rows[0]?.cells.get(path) ?? [];
  if (!first) return false;
  const signature = signatureOf(first);
  return rows.every((row) => {
    const cells = row.cells.get(path) ?? [];
    const expected = list ? row.lines.get(list.path)?.length : 1;
    return cells.length === expected && cells.every((cell) => signatureOf(cell) === signature);
  });
}

function sharedColumns(columns: Column[], rows: Row[]): Column[] {
  // Amounts stay in the table, where they add up to a total.
  const isSame = (column: Column) => column.quantity !== "amount" && isSameEverywhere(column, rows);
  return [...Map.groupBy(columns, ({ list }) => list?.path)].flatMap(([list, group]) => {
    const same = group.filter(isSame);
    // Some column must stay to show how many lines a row has.
    const hidesLines =
      list !== undefined && same.length === group.length && rows.some((row) => row.lines.get(list)?.length !== 1);
    return hidesLines ? [] : same;
  });
}

/** Path values first, then the other single values, then each list's. Within those, configured labels set the order. */
function inOrder(columns: Column[]): Column[] {
  const ranked = columns.toSorted((a, b) => Number(b.part === "path") - Number(a.part === "path") || a.rank - b.rank);
  const groups = Map.groupBy(ranked, ({ list }) => list?.path);
  return [
    ...(groups.get(undefined) ?? []),
    ...[...groups].flatMap(([list, group]) => (list === undefined ? [] : group)),
  ];
}

/** Two fields with one label, as in two addresses, are told apart by their paths. */
function withDistinctLabels(columns: Column[]): Column[] {
  const byLabel = Map.groupBy(columns, ({ list, label }) => `${list?.path} ${label}`);
  return columns.map((column) => {
    const isAmbiguous = byLabel.get(`${column.list?.path} ${column.label}`)?.length !== 1;
    return isAmbiguous ? { ...column, label: `${column.label} (${column.path})` } : column;
  });
}

const isLong = (value: unknown) => textOf(value).length > MAX_CELL_LENGTH || textOf(value).includes("\n");

/** `isAlone` is for a page about one write, which lists its single values above the table of its lines. */
export function arrange(writes: Write[], target: Target | undefined, isAlone: boolean): Arrangement {
  const readCells = cellReader();
  const tenantPlaces = target?.operation.tenantPlaces ?? [];
  const cellsByWrite = writes.map(({ content, draft }) => {
    const tenantId = shownTenant(draft)?.id.toString();
    // The tenant is shown by its name instead.
    const isTenant = ({ field, kind, value }: Cell) =>
      kind !== "changed" && tenantPlaces.includes(field.path) && textOf(value) === tenantId;
    return content ? readCells(content).filter((cell) => !isTenant(cell)) : [];
  });
  const cellsByPath = Map.groupBy(cellsByWrite.flat(), ({ field }) => field.path);
  const cellsOf = ({ path }: Column) => cellsByPath.get(path) ?? [];
  const known = inOrder(
    Array.from(cellsByPath.values(), ([cell]) => columnOf(target, (cell as Cell).field, cell?.label)),
  );
  const changed = known.filter((column) => !cellsOf(column).every(isContext));
  const unchanged = known.filter((column) => cellsOf(column).every(isContext));
  const wanted = new Set([...changed, ...contextColumns(unchanged, changed, cellsOf)].map(({ path }) => path));

  const all = withDistinctLabels(known.filter(({ path }) => wanted.has(path)));
  const rows = writes.map((write, index) =>
    rowOf(write, cellsByWrite[index]?.filter(({ field }) => wanted.has(field.path)) ?? []),
  );
  const shared = new Set(isAlone ? all.filter(({ list }) => !list) : rows.length > 1 ? sharedColumns(all, rows) : []);
  const varying = all.filter((column) => !shared.has(column));
  const fitting = varying.filter(
    (column) => !column.mayBeBase64 && !cellsOf(column).some(({ value, old }) => isLong(value) || isLong(old)),
  );
  const filledRows = ({ path }: Column) => rows.filter(({ cells }) => cells.has(path)).length;
  const kept = new Set(fitting.toSorted((a, b) => filledRows(b) - filledRows(a)).slice(0, MAX_COLUMNS));
  return {
    rows,
    shared: [...shared],
    columns: varying.filter((column) => kept.has(column)),
    below: varying.filter((column) => !kept.has(column)),
  };
}
