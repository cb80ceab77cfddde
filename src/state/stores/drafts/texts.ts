import type { DraftTexts } from "./types.ts";

// A row holds 2 MB, and a UTF-16 code unit takes at most three bytes.
const PART_LENGTH = 600_000;
const KINDS = ["content", "result", "attempt", "conflict", "names"] as const;

/** Splits text between characters, never inside a surrogate pair. */
function partsOf(text: string): string[] {
  const parts: string[] = [];
  for (let start = 0; start < text.length || parts.length === 0; ) {
    const splitsPair = (text.codePointAt(start + PART_LENGTH - 1) ?? 0) > 0xffff;
    const end = start + PART_LENGTH + Number(splitsPair);
    parts.push(text.slice(start, end));
    start = end;
  }
  return parts;
}

/** Replaces the given texts of a draft. A long one goes on in rows named like `content 01`. */
export function writeTexts(sql: SqlStorage, id: string, texts: DraftTexts): void {
  for (const kind of KINDS) {
    const text = texts[kind];
    if (text === undefined) continue;
    sql.exec("DELETE FROM draft_texts WHERE id = ? AND kind GLOB ?", id, `${kind}*`);
    for (const [index, part] of partsOf(text).entries()) {
      const name = index === 0 ? kind : `${kind} ${String(index).padStart(2, "0")}`;
      sql.exec("INSERT INTO draft_texts VALUES (?, ?, ?)", id, name, part);
    }
  }
}

export function readTexts(sql: SqlStorage, id: string): DraftTexts {
  const rows = sql.exec<{ kind: string; text: string }>(
    "SELECT kind, text FROM draft_texts WHERE id = ? ORDER BY kind",
    id,
  );
  const texts: Record<string, string> = {};
  for (const { kind, text } of rows) {
    const [name = kind] = kind.split(" ");
    texts[name] = (texts[name] ?? "") + text;
  }
  return texts;
}
