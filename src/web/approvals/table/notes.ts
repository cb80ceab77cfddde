// What a person must know of one write besides its values: warnings before it is sent, and what happened afterwards.
import { html } from "hono/html";
import type { DraftContent, Snapshot } from "../../../approvals/content.ts";
import { differencesOf } from "../../../approvals/present.ts";
import { parseResult } from "../../../approvals/stored-result.ts";
import { numberRanges, overlappingWrites } from "../../../approvals/warnings.ts";
import { Failure } from "../../../base/failure.ts";
import { canonicalJson, isRecord, parseJson, textOf } from "../../../base/json.ts";
import { visibleFailure } from "../../../call/shape/visible.ts";
import type { Target } from "../../../catalog/catalog.ts";
import { type Draft, isOpen } from "../../../state/stores/drafts/types.ts";
import type { PageContext } from "../../context.ts";
import { escapeUntrusted, type Html, timeElement } from "../../text.ts";
import { words } from "../words.ts";
import { isUpdate, type Write } from "./cells.ts";
import { isQuantityAt, labelAt } from "./fields.ts";
import { withSeparators } from "./totals.ts";
import { literal } from "./values.ts";

export interface Note {
  tone: "plain" | "warn" | "bad";
  text: Html;
}

const MAX_REASON_LENGTH = 600;
const MAX_DIFFERENCES = 12;
const MAX_LISTED_RANGES = 6;

const note = (tone: Note["tone"], text: Html | string): Note => ({ tone, text: html`${text}` });
const english = (text: string) => html`<span lang="en">${escapeUntrusted(text)}</span>`;
const short = (value: unknown) => escapeUntrusted(literal(value ?? null).slice(0, MAX_REASON_LENGTH));

/** The warnings that concern several writes, by each write's id. `openWrites` includes those of other pages. */
export function relationNotes(c: PageContext, writes: Write[], openWrites: Pick<Draft, "id" | "watches">[]) {
  const t = words(c);
  const numbers = new Map(writes.map(({ draft, number }) => [draft.id, number]));
  const rangesOf = (ids: string[]) =>
    numberRanges(
      ids.flatMap((id) => numbers.get(id) ?? []).sort((a, b) => a - b),
      MAX_LISTED_RANGES,
    );
  const notes = new Map<string, Note[]>();
  for (const group of overlappingWrites(openWrites)) {
    const ids = group.map(({ id }) => id);
    const overlap = note("warn", t.overlap(ids.length, ids.every((id) => numbers.has(id)) ? rangesOf(ids) : ""));
    for (const id of ids) notes.set(id, [overlap]);
  }
  const steps = writes.filter(({ draft, content }) => draft.step && content && isOpen(draft));
  for (const group of Map.groupBy(steps, ({ content }) => content?.fingerprint).values()) {
    const ids = group.map(({ draft }) => draft.id);
    const equal = note("warn", t.equalSteps(rangesOf(ids)));
    if (ids.length > 1) for (const id of ids) notes.set(id, [...(notes.get(id) ?? []), equal]);
  }
  return notes;
}

function duplicateNote(c: PageContext, { authorId, draft: { duplicate } }: Write): Note | undefined {
  if (!duplicate) return undefined;
  const t = words(c);
  const sentText = duplicate.state === "sent" ? t.duplicateSent : t.duplicateUnknown;
  const text = isOpen(duplicate) ? t.duplicateOpen : sentText;
  return note(
    "warn",
    html`${text} <a href="/approvals/${authorId}/${duplicate.id}">${timeElement(c, duplicate.changedAt)}</a>`,
  );
}

/** Stored warnings are English and meant for an agent. The one that most merges have gets the page's own words. */
function warningText(c: PageContext, warning: string, target?: Target): Html {
  const fields = /`merge` leaves them out and the upstream may clear them: (.*)\. Give those/.exec(warning)?.[1];
  const labels = fields?.replace(/[^ ,]+(?=, | and \d+ more$|$)/g, (place) => labelAt(target, place));
  return labels ? html`${words(c).unreadFields} <small>${escapeUntrusted(labels)}</small>` : english(warning);
}

function warnings(c: PageContext, write: Write, content: DraftContent, target?: Target): (Note | false | undefined)[] {
  const t = words(c);
  const { irreversible, changes, recordHash } = content;
  const isComparable = isUpdate(content);
  const removedLines = isComparable && changes?.some(({ kind }) => kind === "removed");
  return [
    irreversible && note("bad", html`<strong>${t.irreversible}</strong>`),
    duplicateNote(c, write),
    !changes && recordHash !== undefined && note("warn", t.unreadable),
    changes?.some(({ kind }) => kind === "present") && note("plain", t.notComparable),
    isComparable && changes?.every(({ kind }) => kind === "same") && note("plain", t.noChanges),
    removedLines && note("warn", t.removesLines),
    content.precondition?.lacksField && note("warn", t.preconditionLacksField),
    ...(content.warnings ?? []).map((warning) => note("warn", warningText(c, warning, target))),
  ];
}

/** The value that must be unchanged when the write is sent, if it is still to be sent and its author may read that. */
export function preconditionOf({ draft, content }: Write): Html | undefined {
  const precondition = isOpen(draft) ? content?.precondition : undefined;
  if (!precondition || precondition.hidden) return undefined;
  return html`${escapeUntrusted(precondition.label)} = <strong>${short(precondition.value)}</strong>`;
}

/** The sentences in an upstream's error, which most APIs keep under a name such as `message`. */
function messagesIn(value: unknown, isMessage = true): string[] {
  if (typeof value === "string") return isMessage ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((item) => messagesIn(item, isMessage));
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    messagesIn(item, /message|msg|detail|error|reason|title/i.test(key)),
  );
}

function failureNote(c: PageContext, { message, details: { upstream, status, advice } }: Failure): Note {
  if (upstream === undefined) return note("bad", english(message));
  const reason = (messagesIn(upstream).join(" ") || textOf(upstream)).slice(0, MAX_REASON_LENGTH);
  return note("bad", html`${words(c).upstreamSaid(status)} <strong>${escapeUntrusted(reason)}</strong> ${advice}`);
}

/** What differed at commit. Both snapshots hold only what the author may read, apart from a hidden precondition. */
function conflictNote(c: PageContext, before: Snapshot, now: Snapshot, target?: Target): Note | undefined {
  const t = words(c);
  const hasRecords = before.record !== undefined && now.record !== undefined;
  const differences =
    hasRecords && before.recordHash !== now.recordHash ? differencesOf(before.record, now.record) : [];
  const [was, is] = [before.precondition, now.precondition];
  if (was && is && !was.hidden && !is.hidden && canonicalJson(was.value) !== canonicalJson(is.value))
    differences.unshift({ place: was.label, before: was.value, after: is.value, kind: "changed" });
  if (differences.length === 0) return undefined;
  const items = differences.slice(0, MAX_DIFFERENCES).map(({ place, before, after }) => {
    const show = (value: unknown) => (isQuantityAt(target, place) && withSeparators(value)) || short(value);
    return html`<span class="inner">${escapeUntrusted(labelAt(target, place))}: ${show(before)} → <strong>${show(after)}</strong></span>`;
  });
  const rest = differences.length - items.length;
  return note("bad", html`${t.changedMeanwhile} ${items}${rest > 0 && t.andMore(rest)}`);
}

function outcomeNotes(c: PageContext, { draft, content }: Write, target?: Target): (Note | undefined)[] {
  if (draft.result === undefined || !content) return [];
  const result = parseResult(draft.result);
  if (!(result instanceof Failure)) {
    const later = (result.warnings ?? []).filter((warning) => !content.warnings?.includes(warning));
    return later.map((warning) => note("plain", english(warning)));
  }
  const conflict = draft.conflict && conflictNote(c, content, parseJson(draft.conflict) as Snapshot, target);
  // The page has its own words for these states, and the stored ones are meant for an agent.
  if (draft.state === "skipped" || draft.state === "outcome_unknown") return [];
  return [conflict || failureNote(c, visibleFailure(content.request, result))];
}

export function notesOf(c: PageContext, write: Write, target: Target | undefined): Note[] {
  const { draft, content } = write;
  if (!content) return [note("plain", write.withholdsValues ? words(c).withheld : words(c).gone)];
  const notes = isOpen(draft) ? warnings(c, write, content, target) : outcomeNotes(c, write, target);
  return notes.filter((each) => each !== undefined && each !== false);
}
