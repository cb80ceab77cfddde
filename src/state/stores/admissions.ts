import { type Member, matchesMember } from "../../config/members.ts";
import type { Secrets } from "../secrets.ts";
import type { AddedLine, Admission } from "./account.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE added_lines (line TEXT PRIMARY KEY, roles TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE suspended_lines (line TEXT PRIMARY KEY, given TEXT NOT NULL) WITHOUT ROWID`,
];

const REVISION = "admissions:revision";

/** The owner's changes to who is admitted and who holds a role, beside those of the configuration. */
export class AdmissionStore extends Store {
  // Every write asks for its author's admission, and each row that is read counts against the daily limit of the free plan.
  #cached: { lines: AddedLine[]; suspended: string[] } | undefined;

  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "admissions", MIGRATIONS);
  }

  all(): { lines: AddedLine[]; suspended: string[] } {
    this.#cached ??= {
      lines: this.sql
        .exec<{ line: string; roles: string }>("SELECT * FROM added_lines")
        .toArray()
        .map(({ line, roles }) => ({ line, roles: JSON.parse(roles) })),
      suspended: this.sql
        .exec<{ line: string }>("SELECT line FROM suspended_lines")
        .toArray()
        .map(({ line }) => line),
    };
    return this.#cached;
  }

  revision(): number {
    return this.storage.kv.get<number>(REVISION) ?? 0;
  }

  of(person: Member): Admission {
    const { lines, suspended } = this.all();
    return {
      lines: lines.filter(({ line }) => matchesMember(line, person)),
      suspended: suspended.some((line) => matchesMember(line, person)),
      revision: this.revision(),
    };
  }

  #change(statement: string, ...values: string[]): string[] {
    this.#cached = undefined;
    this.storage.kv.put(REVISION, this.revision() + 1);
    const changed = this.sql.exec<{ line: string }>(`${statement} RETURNING line`, ...values);
    return changed.toArray().map(({ line }) => line);
  }

  /** Without `roles`, the line is removed. */
  setLine(line: string, roles?: string[]): void {
    if (roles) this.#change("INSERT OR REPLACE INTO added_lines VALUES (?, ?)", line, JSON.stringify(roles));
    else this.#change("DELETE FROM added_lines WHERE line = ?", line);
  }

  /** `lines` all name one person, by address and by subject. They are kept as a group, under the first. */
  suspend(lines: string[]): void {
    for (const line of lines)
      this.#change("INSERT OR IGNORE INTO suspended_lines VALUES (?, ?)", line, lines[0] ?? line);
  }

  /** Lifts each group that holds one of `lines`, and returns every line that it lifted. */
  restore(lines: string[]): string[] {
    const groups = "SELECT given FROM suspended_lines WHERE line IN (SELECT value FROM json_each(?))";
    return this.#change(`DELETE FROM suspended_lines WHERE given IN (${groups})`, JSON.stringify(lines));
  }
}
