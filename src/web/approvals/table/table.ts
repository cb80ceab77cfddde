// The writes of one operation as one table. A plan's page, a draft's page and the inbox all use it.
import { html } from "hono/html";
import { own } from "../../../base/json.ts";
import { type Draft, isOpen } from "../../../state/stores/drafts/types.ts";
import type { PageContext } from "../../context.ts";
import { escapeUntrusted, type Html } from "../../text.ts";
import { recordOf, stateBadge, tenantName } from "../status.ts";
import { words } from "../words.ts";
import { type Arrangement, arrange, type Row } from "./arrange.ts";
import { clearsValue, type Write } from "./cells.ts";
import { type Column, targetOf } from "./fields.ts";
import { type Note, notesOf, preconditionOf, relationNotes } from "./notes.ts";
import { wholeRequests } from "./request.ts";
import { type Extra, headOf, rowBody, totalRows } from "./rows.ts";
import { hasMissingRecord, showCell } from "./values.ts";

export interface TableOptions {
  /** The page is about this one write. */
  isAlone?: boolean;
  /** A row's tick box, on a page that has them. */
  tick?: (write: Write) => Html;
  /** The address of a row's own page. */
  link?: (write: Write) => string;
  /** Buttons that stand under a row. */
  actions?: (write: Write) => Html | false;
  /** All the writes that are still to be sent, of this page and of others, to warn of those that overlap. */
  openWrites: Pick<Draft, "id" | "watches">[];
}

const MAX_LINKED_ROWS = 40;

const allEqual = (texts: unknown[]) => new Set(texts.map(String)).size === 1;

/** Columns that do not come from the request. One that is the same in every row is said in the heading instead. */
function extrasOf(c: PageContext, writes: Write[]): { leading: Extra[]; trailing: Extra[] } {
  const t = words(c);
  const tenant: Extra = { label: t.tenant, show: ({ draft }) => html`<b>${tenantName(draft)}</b>` };
  const author: Extra = { label: t.author, show: ({ draft }) => escapeUntrusted(draft.author) };
  const state: Extra = {
    label: t.state,
    show: ({ draft }) => html`<span class="state">${stateBadge(c, draft)} ${recordOf(c, draft)}</span>`,
  };
  const precondition: Extra = {
    label: t.preconditionColumn,
    show: (write) => html`<span class="context">${preconditionOf(write)}</span>`,
  };
  const varies = (extra: Extra) => !allEqual(writes.map(extra.show));
  const hasResults = writes.some(({ draft }) => draft.step && draft.state !== "waiting");
  return {
    leading: [tenant, author].filter(varies),
    trailing: [...[precondition].filter(varies), ...(hasResults ? [state] : [])],
  };
}

function clearingNote(c: PageContext, { write, cells }: Row, columns: Column[]): Note[] {
  const cleared = isOpen(write.draft) ? columns.filter(({ path }) => cells.get(path)?.some(clearsValue)) : [];
  const labels = cleared.map(({ label }) => label).join(", ");
  return labels ? [{ tone: "warn", text: html`${words(c).clears} ${escapeUntrusted(labels)}` }] : [];
}

function sharedValues(c: PageContext, { rows, shared }: Arrangement, isAlone: boolean): Html | false {
  const [first] = rows;
  if (!first || shared.length === 0) return false;
  const pairs = shared.map((column) => {
    const [cell] = first.cells.get(column.path) ?? [];
    const label = [column.listLabel, column.label].filter(Boolean).join(" › ");
    return html`<div><dt title="${column.path}">${escapeUntrusted(label)}</dt> <dd>${cell && showCell(c, first.write, column, cell)}</dd></div>`;
  });
  if (isAlone) return html`<dl class="values">${pairs}</dl>`;
  return html`<div class="shared"><span>${words(c).inEveryRow}</span><dl>${pairs}</dl></div>`;
}

/** Links to the rows that need a closer look, which a long table would hide. */
function rowsToCheck(c: PageContext, rows: Row[], notes: Note[][]): Html | false {
  const flagged = rows.filter(
    ({ write, cells }, index) =>
      notes[index]?.some(({ tone }) => tone !== "plain") ||
      write.draft.state === "outcome_unknown" ||
      (isOpen(write.draft) && cells.values().some((some) => some.some((cell) => hasMissingRecord(write, cell)))),
  );
  if (flagged.length === 0 || rows.length === 1) return false;
  const links = flagged
    .slice(0, MAX_LINKED_ROWS)
    .map(({ write }) => html` <a href="#row-${write.number}">${write.number}</a>`);
  const rest = flagged.length - links.length;
  return html`<p class="notice warn jump">${words(c).lookAt(flagged.length)}${links} ${rest > 0 && words(c).andMore(rest)}</p>`;
}

/** A note that every row has is said once. Only rows that may still be sent have warnings, so they alone count. */
function splitNotes(writes: Write[], notes: Note[][]): { commonNotes: Note[]; ownNotes: Note[][] } {
  const ofOpenRows = notes.filter((_, index) => isOpen((writes[index] as Write).draft));
  const compared = ofOpenRows.length > 1 ? ofOpenRows : notes;
  const textsByRow = compared.map((some) => new Set(some.map(({ text }) => String(text))));
  const commonNotes = compared[0]?.filter(({ text }) => textsByRow.every((texts) => texts.has(String(text)))) ?? [];
  const commonTexts = new Set(commonNotes.map(({ text }) => String(text)));
  return { commonNotes, ownNotes: notes.map((some) => some.filter(({ text }) => !commonTexts.has(String(text)))) };
}

async function operationTable(c: PageContext, writes: Write[], related: Map<string, Note[]>, options: TableOptions) {
  const t = words(c);
  const { gateway } = c.env;
  const { isAlone = false } = options;
  const { draft } = writes[0] as Write;
  const target = await targetOf(gateway, draft);
  const arrangement = arrange(writes, target, isAlone);
  const { rows, shared, columns, below } = arrangement;
  const allNotes = rows.map((row) => [
    ...notesOf(c, row.write, target),
    ...clearingNote(c, row, [...shared, ...columns, ...below]),
    ...(related.get(row.write.draft.id) ?? []),
  ]);
  const { commonNotes, ownNotes } = splitNotes(writes, allNotes);

  const extras = isAlone ? { leading: [], trailing: [] } : extrasOf(c, writes);
  const layout = { ...options, ...extras, columns, below, isAlone };
  const tenant = allEqual(writes.map((write) => tenantName(write.draft))) && tenantName(draft);
  const author = options.link && allEqual(writes.map((write) => write.draft.author)) && escapeUntrusted(draft.author);
  const service = own(gateway.manifest.services, draft.service)?.title ?? draft.service;
  const precondition = allEqual(writes.map(preconditionOf)) && preconditionOf(writes[0] as Write);
  const hasTable = !isAlone || columns.length + below.length > 0;
  return html`<section class="card writes">
<header><h2>${escapeUntrusted(draft.summary)} ${!isAlone && html`<span class="soft">${t.count(writes.length)}</span>`}</h2>
${tenant && html`<p class="tenant">${tenant}</p>`}
<small>${author && html`${t.author} ${author} · `}${escapeUntrusted(service)} · <code>${escapeUntrusted(draft.operation)}</code></small></header>
${commonNotes.map(({ tone, text }) => tone !== "plain" && html`<p class="notice ${tone}">${text}</p>`)}
${rowsToCheck(c, rows, ownNotes)}${sharedValues(c, arrangement, isAlone)}
${hasTable && html`<div class="grid"><table>${headOf(c, layout)}${rows.map((row, index) => rowBody(c, row, ownNotes[index] ?? [], layout))}${totalRows(c, rows, layout)}</table></div>`}
${commonNotes.map(({ tone, text }) => tone === "plain" && html`<p class="notice">${text}</p>`)}
${precondition && html`<p class="notice">${t.precondition} ${precondition}</p>`}
${wholeRequests(c, writes, isAlone)}</section>`;
}

/** One table for each operation, in the order in which the operations first appear. */
export async function writeTables(c: PageContext, writes: Write[], options: TableOptions): Promise<Html> {
  const related = relationNotes(c, writes, options.openWrites);
  const tables: Html[] = [];
  for (const group of Map.groupBy(writes, ({ draft }) => `${draft.service} ${draft.operation}`).values())
    tables.push(html`${await operationTable(c, group, related, options)}`);
  return html`${tables}`;
}
