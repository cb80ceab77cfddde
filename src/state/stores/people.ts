import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  "CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT NOT NULL, service INTEGER NOT NULL) WITHOUT ROWID",
];

export interface KnownUser {
  userId: string;
  name: string;
  service: boolean;
}

export class PeopleStore extends Store {
  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "people", MIGRATIONS);
  }

  add({ userId, name, service }: KnownUser): void {
    const upsert =
      "INSERT INTO people VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET name = excluded.name WHERE name != excluded.name";
    this.sql.exec(upsert, userId, name, Number(service));
  }

  list(): KnownUser[] {
    const rows = this.sql.exec<{ id: string; name: string; service: number }>("SELECT * FROM people ORDER BY name");
    return rows.toArray().map(({ id, name, service }) => ({ userId: id, name, service: service === 1 }));
  }
}
