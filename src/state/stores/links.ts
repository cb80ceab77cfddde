import { Failure } from "../../base/failure.ts";
import type { Provider } from "../provider.ts";
import { seal, unseal } from "../sealing.ts";
import type { Secrets } from "../secrets.ts";
import { asRefusal, grantTokens, type Refusal, revokeTokens, type Tokens } from "../token-endpoint.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE links (credential TEXT NOT NULL, reach TEXT NOT NULL, sealed TEXT NOT NULL, scopes TEXT,
    linked_at INTEGER NOT NULL, expires_at INTEGER, PRIMARY KEY (credential, reach)) WITHOUT ROWID`,
];

/** A link without its secrets. `reach` is the one tenant that it is confined to, or empty. */
export interface Link {
  credential: string;
  reach: string;
  scopes?: string[];
  linkedAt: number;
  expiresAt?: number;
}

export type Access = Pick<Tokens, "access" | "renewAt"> & { linkedAt: number };

type Row = {
  credential: string;
  reach: string;
  sealed: string;
  scopes: string | null;
  linked_at: number;
  expires_at: number | null;
};

const UNLINKED = new Failure("auth_required", "No account is linked.");

/** A person's upstream accounts. A key that they entered is stored as an access token that never expires. */
export class LinkStore extends Store {
  readonly #refreshing = new Map<string, Promise<Access | Refusal>>();
  readonly #userId: string;

  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "links", MIGRATIONS);
    this.#userId = state.id.toString();
  }

  #purpose(credential: string, reach: string): string {
    return JSON.stringify(["link", this.#userId, credential, reach]);
  }

  #rows(where = "1", ...values: string[]): Row[] {
    return this.sql.exec<Row>(`SELECT * FROM links WHERE ${where}`, ...values).toArray();
  }

  #row(credential: string, reach: string): Row | undefined {
    return this.#rows("credential = ? AND reach = ?", credential, reach)[0];
  }

  async #open({ credential, reach, sealed }: Row): Promise<Tokens | undefined> {
    const text = await unseal(this.env, this.#purpose(credential, reach), sealed);
    return text === undefined ? undefined : JSON.parse(text);
  }

  /** Changes nothing where the link was replaced or removed in the meantime. */
  async #replace(row: Row, tokens: Tokens): Promise<void> {
    const sealed = await seal(this.env, this.#purpose(row.credential, row.reach), JSON.stringify(tokens));
    const update = "UPDATE links SET sealed = ?, scopes = coalesce(?, scopes), expires_at = ? WHERE sealed = ?";
    this.sql.exec(update, sealed, tokens.scopes?.join(" ") ?? null, tokens.expiresAt ?? null, row.sealed);
  }

  list(): Link[] {
    return this.#rows().map(({ credential, reach, scopes, linked_at, expires_at }) => ({
      credential,
      reach,
      scopes: scopes?.split(" "),
      linkedAt: linked_at,
      expiresAt: expires_at ?? undefined,
    }));
  }

  /** With `unlessNarrower`, a link that was granted more stays as it is. */
  async save(credential: string, reach: string, tokens: Tokens, unlessNarrower = false): Promise<void> {
    const sealed = await seal(this.env, this.#purpose(credential, reach), JSON.stringify(tokens));
    const before = this.#row(credential, reach)?.scopes?.split(" ") ?? [];
    if (unlessNarrower && tokens.scopes && before.some((scope) => !tokens.scopes?.includes(scope))) return;
    const values = [credential, reach, sealed, tokens.scopes?.join(" ") ?? null, Date.now(), tokens.expiresAt ?? null];
    this.sql.exec("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?, ?)", ...values);
  }

  async #refresh(provider: Provider, row: Row, tokens: Tokens, stillGood: boolean): Promise<Access | Refusal> {
    const linkedAt = row.linked_at;
    try {
      const fresh = await grantTokens(this.env, provider, "refresh_token", { refresh_token: tokens.refresh ?? "" });
      // The platform holds back this reply until the write is durable.
      await this.#replace(row, { ...fresh, refresh: fresh.refresh ?? tokens.refresh });
      return { access: fresh.access, renewAt: fresh.renewAt, linkedAt };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (error.type === "auth_required") this.sql.exec("DELETE FROM links WHERE sealed = ?", row.sealed);
      else if (stillGood)
        return { access: tokens.access, renewAt: Math.min(Date.now() + 5000, tokens.expiresAt ?? 0), linkedAt };
      return asRefusal(error);
    }
  }

  /** A usable access token. `refused` is one that the upstream turned down. However many ask at once, one refreshes. */
  async access(name: string, reach: string, provider?: Provider, refused?: string): Promise<Access | Refusal> {
    const row = this.#row(name, reach);
    const tokens = row && (await this.#open(row));
    if (!row || !tokens) return asRefusal(UNLINKED);
    const running = this.#refreshing.get(row.sealed);
    if (running) return running;
    if (this.#row(name, reach)?.sealed !== row.sealed) return this.access(name, reach, provider, refused);
    const now = Date.now();
    const good = tokens.access !== refused && now < (tokens.expiresAt ?? Number.POSITIVE_INFINITY);
    const current = { access: tokens.access, renewAt: tokens.renewAt, linkedAt: row.linked_at };
    if (good && now < (tokens.renewAt ?? Number.POSITIVE_INFINITY)) return current;
    if (!provider || !tokens.refresh) return good ? current : asRefusal(UNLINKED);
    const refreshing = this.#refresh({ ...provider, client: tokens.client }, row, tokens, good).finally(() =>
      this.#refreshing.delete(row.sealed),
    );
    this.#refreshing.set(row.sealed, refreshing);
    return refreshing;
  }

  /** Removes links, and asks the provider to revoke them. Returns how many there were, and how many it confirmed. */
  async remove(
    credential: string,
    reaches: string[] | undefined,
    provider?: Provider,
  ): Promise<{ removed: number; revoked: number }> {
    await Promise.allSettled(this.#refreshing.values());
    const rows = this.#rows("credential = ?", credential).filter(({ reach }) => reaches?.includes(reach) ?? true);
    for (const { sealed } of rows) this.sql.exec("DELETE FROM links WHERE sealed = ?", sealed);
    const revoking = rows.map(async (row) => {
      const tokens = await this.#open(row);
      return provider && tokens && revokeTokens(this.env, provider, tokens);
    });
    return { removed: rows.length, revoked: (await Promise.all(revoking)).filter(Boolean).length };
  }

  /** Seals every link again under the present secret. */
  async reseal(): Promise<{ resealed: number; unreadable: number }> {
    const counts = { resealed: 0, unreadable: 0 };
    for (const row of this.#rows()) {
      const tokens = await this.#open(row);
      const sealed = tokens && (await seal(this.env, this.#purpose(row.credential, row.reach), JSON.stringify(tokens)));
      // A refresh that is under way seals its own result, and must find the row as it left it.
      if (sealed && !this.#refreshing.has(row.sealed))
        this.sql.exec("UPDATE links SET sealed = ? WHERE sealed = ?", sealed, row.sealed);
      if (sealed && this.#refreshing.has(row.sealed))
        return this.#refreshing.get(row.sealed)?.then(() => this.reseal()) ?? counts;
      counts[sealed ? "resealed" : "unreadable"]++;
    }
    return counts;
  }
}
