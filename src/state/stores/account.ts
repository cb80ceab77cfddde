import { randomHex } from "../../base/bytes.ts";
import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  "CREATE TABLE account (id INTEGER PRIMARY KEY CHECK (id = 1), profile TEXT NOT NULL, epoch TEXT NOT NULL)",
  "CREATE TABLE admission (id INTEGER PRIMARY KEY CHECK (id = 1), details TEXT NOT NULL, revision INTEGER NOT NULL)",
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

/** A line that the owner added while the gateway ran, with the roles that it gives. */
export interface AddedLine {
  line: string;
  roles: string[];
}

/** What the owner has decided about one person, beside the configuration. */
export interface Admission {
  lines: AddedLine[];
  suspended: boolean;
  /** Counts the owner's changes, so that an older copy never replaces a newer one. */
  revision: number;
}

const NO_ADMISSION: Admission = { lines: [], suspended: false, revision: 0 };

/** False for the owner and for service identities. */
export const signsInAtProvider = ({ provider }: Profile): boolean => provider !== "monban" && provider !== "service";

export class AccountStore extends Store {
  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "account", MIGRATIONS);
  }

  /** A browser's session holds the `epoch` in which it began. */
  get(): { profile: Profile; epoch: string; admission: Admission } | undefined {
    const query = "SELECT profile, epoch, details FROM account LEFT JOIN admission USING (id)";
    const [row] = this.sql.exec<{ profile: string; epoch: string; details: string | null }>(query);
    if (!row) return undefined;
    const admission = row.details === null ? NO_ADMISSION : JSON.parse(row.details);
    return { profile: JSON.parse(row.profile), epoch: row.epoch, admission };
  }

  save(profile: Profile, admission: Admission): string {
    this.saveAdmission(admission);
    const upsert =
      "INSERT INTO account VALUES (1, ?, ?) ON CONFLICT DO UPDATE SET profile = excluded.profile RETURNING epoch";
    return this.sql.exec<{ epoch: string }>(upsert, JSON.stringify(profile), randomHex()).one().epoch;
  }

  updateProfile(profile: Profile): void {
    this.sql.exec("UPDATE account SET profile = ?", JSON.stringify(profile));
  }

  /** The directory holds the original. Reads use this copy, so that they pass through no shared object. */
  saveAdmission(admission: Admission): void {
    const upsert = `INSERT INTO admission VALUES (1, ?, ?) ON CONFLICT DO UPDATE
      SET details = excluded.details, revision = excluded.revision WHERE excluded.revision >= revision`;
    this.sql.exec(upsert, JSON.stringify(admission), admission.revision);
  }

  endSessions(): void {
    this.sql.exec("UPDATE account SET epoch = ?", randomHex());
  }
}
