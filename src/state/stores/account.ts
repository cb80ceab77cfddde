import { randomHex } from "../../base/bytes.ts";
import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  "CREATE TABLE account (id INTEGER PRIMARY KEY CHECK (id = 1), profile TEXT NOT NULL, epoch TEXT NOT NULL)",
];

/** Who someone is, as their provider last said. */
export interface Profile {
  /** For people to read. Never used to decide anything. */
  name: string;
  provider: string;
  subject: string;
  /** Only a verified address. */
  email?: string;
  groups: string[];
  /** Each claim as a list of texts. */
  claims: Record<string, string[]>;
  /** Set on a service identity: the person who answers for it and approves its drafts. */
  sponsorId?: string;
}

export class AccountStore extends Store {
  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "account", MIGRATIONS);
  }

  /** A browser's session holds the `epoch` in which it began. */
  get(): { profile: Profile; epoch: string } | undefined {
    const [row] = this.sql.exec<{ profile: string; epoch: string }>("SELECT profile, epoch FROM account");
    return row && { profile: JSON.parse(row.profile), epoch: row.epoch };
  }

  save(profile: Profile): string {
    const upsert =
      "INSERT INTO account VALUES (1, ?, ?) ON CONFLICT DO UPDATE SET profile = excluded.profile RETURNING epoch";
    return this.sql.exec<{ epoch: string }>(upsert, JSON.stringify(profile), randomHex()).one().epoch;
  }

  endSessions(): void {
    this.sql.exec("UPDATE account SET epoch = ?", randomHex());
  }
}
