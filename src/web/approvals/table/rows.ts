// The head, rows and totals of a table of writes.
import { html, raw } from "hono/html";
import type { PageContext } from "../../context.ts";
import { escapeUntrusted, type Html, untrustedAsPlainText } from "../../text.ts";
import { words } from "../words.ts";
import type { Row } from "./arrange.ts";
import type { Write } from "./cells.ts";
import type { Column } from "./fields.ts";
import type { Note } from "./notes.ts";
import { totalsOf, withSeparators } from "./totals.ts";
import { showCell, showValue } from "./values.ts";

/** A column that does not come from the request, such as the tenant. */
export interface Extra {
  label: string;
  show(write: Write): Html;
}

interface Layout {
  isAlone: boolean;
  leading: Extra[];
  columns: Column[];
  trailing: Extra[];
  below: Column[];
  tick?: (write: Write) => Html;
  link?: (write: Write) => string;
  actions?: (write: Write) => Html | false;
}

const startsList = (columns: Column[], index: number) => columns[index]?.list?.path !== columns[index - 1]?.list?.path;

function classOf(columns: Column[], index: number): Html | false {
  // On a phone the stylesheet uses this to keep each list's lines together.
  const listNumber = columns.slice(0, index + 1).filter((_, at) => startsList(columns, at)).length;
  const names = [
    columns[index]?.quantity && "number",
    startsList(columns, index) && "first",
    listNumber > 0 && `list-${listNumber}`,
  ].filter(Boolean);
  return names.length > 0 && html` class="${names.join(" ")}"`;
}

const widthBefore = ({ isAlone, leading }: Layout) => Number(!isAlone) + leading.length;

export function headOf(c: PageContext, layout: Layout): Html {
  const { isAlone, leading, columns, trailing } = layout;
  const gap = (width: number) => width > 0 && html`<td colspan="${width}"></td>`;
  const lists = Array.from(Map.groupBy(columns, ({ list }) => list?.path).values(), (group) =>
    group[0]?.list
      ? html`<th class="first" scope="colgroup" colspan="${group.length}">${escapeUntrusted(group[0].listLabel ?? "")}</th>`
      : gap(group.length),
  );
  const extra = ({ label }: Extra) => html`<th scope="col">${label}</th>`;
  const labels = columns.map(
    ({ label, path }, index) =>
      html`<th scope="col" title="${path}"${classOf(columns, index)}>${escapeUntrusted(label)}</th>`,
  );
  return html`<thead>${columns.some(({ list }) => list) && html`<tr class="lists">${gap(widthBefore(layout))}${lists}${gap(trailing.length)}</tr>`}
<tr>${!isAlone && html`<th scope="col">${words(c).number}</th>`}${leading.map(extra)}${labels}${trailing.map(extra)}</tr></thead>`;
}

function rowHeading(c: PageContext, write: Write, { tick, link }: Layout): Html {
  const number = link ? html`<a href="${link(write)}" title="${words(c).open}">${write.number}</a>` : write.number;
  return tick ? html`<label>${tick(write)} ${number}</label>` : html`${number}`;
}

/** The values that have no column, each with its label. */
function valuesBelow(c: PageContext, { write, cells, lines }: Row, below: Column[]): Html[] {
  const numbersOf = (items: string[]) => new Map(items.length > 1 ? items.map((item, index) => [item, index + 1]) : []);
  const lineNumbers = new Map(Array.from(lines, ([list, items]) => [list, numbersOf(items)]));
  return below.flatMap((column) =>
    (cells.get(column.path) ?? []).map((cell) => {
      const number = column.list && lineNumbers.get(column.list.path)?.get(cell.line ?? "");
      const label = [[column.listLabel, number].join(" ").trim(), column.label].filter(Boolean).join(" › ");
      return html`<span class="pair"><small>${escapeUntrusted(label)}</small> ${showCell(c, write, column, cell)}</span> `;
    }),
  );
}

/** One write. It has a table row for each item of its longest list, and one more for its notes. */
export function rowBody(c: PageContext, row: Row, notes: Note[], layout: Layout): Html {
  const { write, cells, lines } = row;
  const { isAlone, leading, columns, trailing } = layout;
  const linesOf = ({ list }: Column) => (list && lines.get(list.path)) ?? [];
  const height = Math.max(1, ...columns.map((column) => linesOf(column).length));
  const span = height > 1 && raw(` rowspan="${height}"`);
  const cellsByLine = columns.map(({ path }) => Map.groupBy(cells.get(path) ?? [], ({ line }) => line));
  const extra = ({ label, show }: Extra) => html`<td data-label="${label}"${span}>${show(write)}</td>`;

  function tableRow(index: number): Html {
    const values = columns.map((column, at) => {
      if (!column.list && index > 0) return false;
      const shown = cellsByLine[at]?.get(linesOf(column)[index]) ?? [];
      const content = shown.map((cell) => showCell(c, write, column, cell));
      return html`<td data-label="${untrustedAsPlainText(column.label)}"${classOf(columns, at)}${!column.list && span}>${content}</td>`;
    });
    if (index > 0) return html`<tr>${values}</tr>`;
    const heading = !isAlone && html`<th scope="row"${span}>${rowHeading(c, write, layout)}</th>`;
    return html`<tr>${heading}${leading.map(extra)}${values}${trailing.map(extra)}</tr>`;
  }

  const under = [
    ...valuesBelow(c, row, layout.below),
    ...notes.map(({ tone, text }) => html`<p class="note ${tone}">${text}</p>`),
    layout.actions?.(write),
  ].filter(Boolean);
  const width = Math.max(1, leading.length + columns.length + trailing.length);
  const notesRow =
    under.length > 0 && html`<tr class="under">${!isAlone && html`<td></td>`}<td colspan="${width}">${under}</td></tr>`;
  const isLeftOut = !isAlone && write.draft.state === "rejected";
  return html`<tbody id="row-${write.number}"${isLeftOut && raw(' class="left-out"')}>${Array.from({ length: height }, (_, index) => tableRow(index))}${notesRow}</tbody>\n`;
}

/** The totals of some rows. `scope` says which rows those are. */
function totalLines(c: PageContext, rows: Row[], scope: string, layout: Layout): Html[] {
  const { columns, below, trailing } = layout;
  const totals = totalsOf(columns, below, rows);
  const start = columns.findIndex(({ path }) => totals.some(({ sums }) => sums.has(path)));
  const labelWidth = widthBefore(layout) + start;
  // An update hides the lines that it leaves alone, so its total is not the records' own.
  const hidesLines = rows.some(({ write }) => write.content?.changes && write.content.method !== "DELETE");
  const totalLabel = `${scope}${hidesLines ? words(c).onlyShown : ""}`;
  const lines = totals.map(({ part, sums }) => {
    const label = part
      ? showValue(c, (rows[0] as Row).write, part.column, part.cell.value, part.cell.nameKey)
      : totalLabel;
    const cells = columns.slice(start).map((column, index) => {
      const sum = sums.get(column.path);
      const inlineLabel = labelWidth === 0 && index === 0 && html`<small>${label}</small> `;
      const amount =
        sum && html`${sum.old && html`<del>${withSeparators(sum.old)}</del> → `}${withSeparators(sum.value)}`;
      return html`<td data-label="${untrustedAsPlainText(column.label)}"${classOf(columns, start + index)}>${inlineLabel}${amount}</td>`;
    });
    const heading = labelWidth > 0 && html`<th scope="row" colspan="${labelWidth}">${label}</th>`;
    return html`<tr${part && raw(' class="part"')}>${heading}${cells}${trailing.map(() => html`<td></td>`)}</tr>`;
  });
  if (totals.length === 0 || totals.some(({ part }) => !part)) return lines;
  // Without a grand total, no label would say what is counted.
  const width = labelWidth + columns.length - start;
  return [html`<tr><th colspan="${width}">${totalLabel}</th></tr>`, ...lines];
}

/**
 * A page cannot follow its tick boxes, so each total says what it counts. After the decision it omits the rows that were
 * left out, and where only some of the others were sent, those get a total of their own.
 */
export function totalRows(c: PageContext, rows: Row[], layout: Layout): Html | false {
  const t = words(c);
  const kept = rows.filter(({ write }) => layout.isAlone || write.draft.state !== "rejected");
  const sent = kept.filter(({ write }) => write.draft.state === "sent");
  const scopeOf = layout.tick && kept.length > 1 ? t.totalOfAll : kept.length < rows.length ? t.totalOfKept : t.total;
  const lines = [
    ...totalLines(c, kept, scopeOf(kept.length), layout),
    ...(sent.length < kept.length ? totalLines(c, sent, t.totalOfSent(sent.length), layout) : []),
  ];
  return lines.length > 0 && html`<tfoot>${lines}</tfoot>`;
}
