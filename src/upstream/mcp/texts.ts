// Decides which of a result's text blocks are its data, which repeat it, and which are notes about it.
import { canonicalJson, isRecord, parseJson } from "../../base/json.ts";
import { describesList, foldName, MORE, NEXT_TOKEN, WRAPPER } from "../../catalog/paging-names.ts";
import { tenancyOfCall } from "../../policy/tenants.ts";
import type { Message } from "./messages.ts";
import type { Channel } from "./post.ts";

/** Notes stand outside `select` and the limit on a result's size, so together they may be only this long. */
export const MAX_NOTES_LENGTH = 1000;

export const isText = (block: Message): block is Message & { text: string } =>
  block.type === "text" && typeof block.text === "string";

function jsonOrUndefined(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

const holdsJson = (text: string) => /^\s*[[{]/.test(text) && jsonOrUndefined(text) !== undefined;

/** Some servers send a list as one block of JSON for each item. */
export function dataFromTexts(texts: string[]): unknown {
  const values = texts.map(jsonOrUndefined);
  if (values.includes(undefined)) return texts.join("\n");
  return values.length > 1 ? values : values[0];
}

/**
 * With a block for each item, a page of one row looks like a record, and an empty page like no answer. Both are read as
 * lists where the tool takes a page's position and size.
 */
function rowsFromTexts({ call }: Channel, texts: string[]): unknown[] | undefined {
  const { style, size } = call.settings.paging || {};
  if (!size || (style !== "offset" && style !== "page") || texts.length > 1) return undefined;
  const rows = texts.map(jsonOrUndefined);
  const isPageField = ([name, value]: [string, unknown]) =>
    describesList(name) || /^errors?$/.test(name) || Array.isArray(value) || isRecord(value);
  const isRow = (row: unknown) => isRecord(row) && ("id" in row || !Object.entries(row).some(isPageField));
  return rows.every(isRow) ? rows : undefined;
}

/** Leaves out the texts that repeat the structured content, one of its fields, or an item of such a field. */
function withoutCopies(texts: string[], structured: unknown): string[] {
  const whole = canonicalJson(structured);
  const others = texts
    .map((text) => ({ text, json: canonicalJson(jsonOrUndefined(text) ?? text) }))
    .filter(({ json }) => json !== whole);
  const fields = others.length > 0 && typeof structured === "object" ? Object.values(structured ?? {}) : [];
  const parts = new Set([...fields, ...fields.filter(Array.isArray).flat()].map(canonicalJson));
  return others.filter(({ text, json }) => !parts.has(json) && !parts.has(canonicalJson(text))).map(({ text }) => text);
}

/** The Python SDK wraps a tool's plain text as `{ result: text }`. */
const wrappedText = (structured: unknown): string | undefined =>
  isRecord(structured) && Object.keys(structured).length === 1 && typeof structured.result === "string"
    ? structured.result
    : undefined;

/** Whether configuration removes fields from this call's reply, or looks in it for another tenant's id. */
export const checksFields = ({ step, call }: Channel): boolean =>
  (call.settings.keep ?? call.settings.drop ?? tenancyOfCall(step, call)?.reply) !== undefined;

/** A successful result's data, and the texts that say something else, such as that only some rows are shown. */
export function splitResult(channel: Channel, structured: unknown, texts: string[], hasFiles: boolean) {
  const filled = texts.filter((text) => text.trim() !== "");
  if (structured !== undefined) {
    // No check of fields or of pages reaches into a string, so wrapped text is read as if the tool had given it bare.
    const text = wrappedText(structured);
    const isUnwrapped = text !== undefined && (checksFields(channel) || holdsJson(text));
    return { data: isUnwrapped ? dataFromTexts([text]) : structured, notes: withoutCopies(filled, structured) };
  }
  // Joined to a sentence such as "Found 2 contacts:", JSON would escape those checks, and the one for more pages.
  const { json = [], notes = [] } = Object.groupBy(filled, (text) =>
    texts.length > 1 && holdsJson(text) ? "json" : "notes",
  );
  return json.length > 0 && (checksFields(channel) || notes.join("").length <= MAX_NOTES_LENGTH)
    ? { data: dataFromTexts(json), notes }
    : { data: (!hasFiles && rowsFromTexts(channel, texts)) || dataFromTexts(texts), notes: [] };
}

function namesNextPage(value: unknown, depth = 0): boolean {
  // An object with an id is a row, whose `truncated` or `has_more` speaks of something else.
  return Object.entries(isRecord(value) && !("id" in value) ? value : {}).some(([key, field]) => {
    const name = foldName(key.replace(/.*\//, ""));
    if (WRAPPER.test(name)) return depth < 2 && namesNextPage(field, depth + 1);
    return MORE.test(name) || name === "truncated" ? field === true : NEXT_TOKEN.test(name) && Boolean(field);
  });
}

/** Whether a result says that more follows in a place where paging does not look: its own fields, or one of several texts. */
export const saysMoreBesideData = (result: Message, data: unknown, texts: string[], notes: string[]): boolean =>
  [result, ...(Array.isArray(data) && texts.length > 1 ? texts : notes).map(jsonOrUndefined)].some((each) =>
    namesNextPage(each),
  );
