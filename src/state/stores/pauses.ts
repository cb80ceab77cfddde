import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = ["CREATE TABLE pauses (service TEXT PRIMARY KEY, since INTEGER NOT NULL) WITHOUT ROWID"];

export const EVERY_SERVICE = "*";

export type Pause = { service: string; since: number };

/** The services to which no write may be sent. */
export class PauseStore extends Store {
  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "pauses", MIGRATIONS);
  }

  list(): Pause[] {
    return this.sql.exec<Pause>("SELECT * FROM pauses").toArray();
  }

  /** Returns whether that changed anything. */
  pause(service: string): boolean {
    return this.sql.exec("INSERT OR IGNORE INTO pauses VALUES (?, ?)", service, Date.now()).rowsWritten > 0;
  }

  /** `EVERY_SERVICE` also ends the pauses of single services. Returns whether that changed anything. */
  resume(service: string): boolean {
    return this.sql.exec("DELETE FROM pauses WHERE ?1 IN (service, ?2)", service, EVERY_SERVICE).rowsWritten > 0;
  }
}
