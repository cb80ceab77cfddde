import { matchesMember } from "../../config/members.ts";
import type { Secrets } from "../secrets.ts";
import type { Profile } from "./account.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  "CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT NOT NULL, service INTEGER NOT NULL) WITHOUT ROWID",
  `ALTER TABLE people ADD COLUMN profile TEXT;
  ALTER TABLE people ADD COLUMN signed_in_at INTEGER;
  ALTER TABLE people ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE outdated (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, erase INTEGER NOT NULL) WITHOUT ROWID`,
];

export interface KnownUser {
  userId: string;
  name: string;
  service: boolean;
  /** They have deleted their data, and `name` is only a stand-in. */
  deleted?: true;
}

export interface DirectoryEntry extends KnownUser {
  /** Absent where format 1 stored the entry, until the directory has read it from the user's own object. */
  profile?: Profile;
  signedInAt?: number;
}

type Row = {
  id: string;
  name: string;
  service: number;
  profile: string | null;
  signed_in_at: number | null;
  deleted: number;
};

/** Everyone who has an object, and which of those objects have yet to learn of a change by the owner. */
export class PeopleStore extends Store {
  // Listing everyone takes many pages, and each row that is read counts against the daily limit of the free plan.
  #current: DirectoryEntry[] | undefined;

  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "people", MIGRATIONS);
  }

  #select(condition: string, ...values: string[]): DirectoryEntry[] {
    const rows = this.sql.exec<Row>(`SELECT * FROM people WHERE ${condition} ORDER BY name, id`, ...values);
    return rows.toArray().map(({ id, name, service, profile, signed_in_at, deleted }) => ({
      userId: id,
      name,
      service: service === 1,
      deleted: deleted ? true : undefined,
      profile: profile === null ? undefined : JSON.parse(profile),
      signedInAt: signed_in_at ?? undefined,
    }));
  }

  save(userId: string, profile: Profile, signedInAt?: number): void {
    this.#current = undefined;
    const upsert = `INSERT INTO people VALUES (?, ?, ?, ?, ?, 0) ON CONFLICT DO UPDATE SET name = excluded.name,
      profile = excluded.profile, signed_in_at = coalesce(excluded.signed_in_at, signed_in_at), deleted = 0`;
    const service = Number(profile.sponsorId !== undefined);
    this.sql.exec(
      upsert,
      userId,
      profile.name,
      service,
      JSON.stringify({ ...profile, claims: {} }),
      signedInAt ?? null,
    );
  }

  /** Only the id stays, because it is the way to the user's audit records. */
  forget(userId: string): void {
    this.#current = undefined;
    const update = "UPDATE people SET name = ?, profile = NULL, signed_in_at = NULL, deleted = 1 WHERE id = ?";
    this.sql.exec(update, `deleted-${userId.slice(0, 8)}`, userId);
  }

  /** Those who have deleted their data are listed too. */
  list(): KnownUser[] {
    return this.#select("TRUE").map(({ userId, name, service, deleted }) => ({ userId, name, service, deleted }));
  }

  current(): DirectoryEntry[] {
    this.#current ??= this.#select("NOT deleted");
    return this.#current;
  }

  get(userId: string): DirectoryEntry | undefined {
    return this.#select("id = ? AND NOT deleted", userId)[0];
  }

  /** Queues everyone whom one of `lines` names, or might name, and returns their ids. */
  markOutdated(lines: string[], revision: number): string[] {
    const upsert = "INSERT INTO outdated VALUES (?, ?, 0) ON CONFLICT DO UPDATE SET revision = excluded.revision";
    const affected = this.current().filter(
      ({ profile }) => !profile || lines.some((line) => matchesMember(line, profile)),
    );
    for (const { userId } of affected) this.sql.exec(upsert, userId, revision);
    return affected.map(({ userId }) => userId);
  }

  /** Queues every service identity to be erased, and returns their ids. */
  markServicesForErasure(): string[] {
    const insert =
      "INSERT OR REPLACE INTO outdated SELECT id, 0, 1 FROM people WHERE service AND NOT deleted RETURNING id";
    return Array.from(this.sql.exec<{ id: string }>(insert), ({ id }) => id);
  }

  queuedWork(userId: string): "erase" | "update" | undefined {
    const [row] = this.sql.exec<{ erase: number }>("SELECT erase FROM outdated WHERE id = ?", userId);
    return row && (row.erase ? "erase" : "update");
  }

  /** Those who are known to be affected come first. The order is otherwise random, so one failure blocks nobody. */
  nextOutdated(limit: number): string[] {
    const query = "SELECT id FROM outdated JOIN people USING (id) ORDER BY profile IS NULL, random() LIMIT ?";
    return Array.from(this.sql.exec<{ id: string }>(query, limit), ({ id }) => id);
  }

  /** A change that came after `revision` keeps the user in the queue. */
  markUpdated(userId: string, revision: number, erased: boolean): void {
    this.sql.exec(
      "DELETE FROM outdated WHERE id = ? AND revision <= ? AND erase <= ?",
      userId,
      revision,
      Number(erased),
    );
  }
}
