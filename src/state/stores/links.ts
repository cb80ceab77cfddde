import { Failure } from "../../base/failure.ts";
import type { Provider } from "../provider.ts";
import { seal, unseal } from "../sealing.ts";
import type { Secrets } from "../secrets.ts";
import { asRefusal, grantTokens, revokeTokens, type TokenRefusal, type Tokens } from "../token-endpoint.ts";
import { Store } from "./store.ts";
import type { Tenant } from "./tenants.ts";

// The column `reach` holds a link's `tenantId`. It keeps the name that it was released with.
const MIGRATIONS = [
  `CREATE TABLE links (credential TEXT NOT NULL, reach TEXT NOT NULL, sealed TEXT NOT NULL, scopes TEXT,
    linked_at INTEGER NOT NULL, expires_at INTEGER, PRIMARY KEY (credential, reach)) WITHOUT ROWID`,
  `ALTER TABLE links ADD COLUMN listed_as TEXT;
  ALTER TABLE links ADD COLUMN refused INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE unlinked (credential TEXT NOT NULL, reach TEXT NOT NULL, PRIMARY KEY (credential, reach)) WITHOUT ROWID`,
];

export interface LinkKey {
  credential: string;
  /** The one tenant that the link is confined to. Empty where it serves all of the person's tenants. */
  tenantId: string;
}

/** A link is an upstream account that a person has given the gateway. This is one without its secrets. */
export interface Link extends LinkKey {
  /** That tenant as the upstream listed it when the link was made. */
  listedAs?: Tenant;
  scopes?: string[];
  linkedAt: number;
  expiresAt?: number;
  /** The provider no longer accepts it. Only a confined link is kept in this state. */
  refused?: true;
}

export type Access = Pick<Tokens, "access" | "renewAt"> & { linkedAt: number };

export interface SaveOptions {
  /** The tokens are those of the account that the person signs in with. */
  isSignInAccount?: boolean;
  /** The person only signed in to a page. That neither undoes an Unlink nor replaces a link that has more scopes. */
  incidental?: boolean;
}

type Row = {
  credential: string;
  reach: string;
  sealed: string;
  scopes: string | null;
  linked_at: number;
  expires_at: number | null;
  listed_as: string | null;
  refused: number;
};

/** Revoking a link takes two requests, and the free plan allows 50 in one invocation. */
export const LINKS_PER_REMOVAL = 20;

const NOT_LINKED = new Failure("auth_required", "No account is linked.");
const SIGN_IN_PREFIX = "sign-in:";

/** Where tokens are kept that serve only to check a sign-in. No credential has such a name, so no call can use them. */
export const signInKey = (credential: string): LinkKey => ({ credential: SIGN_IN_PREFIX + credential, tenantId: "" });

const keyOf = ({ credential, reach }: Row): LinkKey => ({ credential, tenantId: reach });

/** A person's upstream accounts. A key that they entered is stored as an access token that never expires. */
export class LinkStore extends Store {
  readonly #refreshing = new Map<string, Promise<Access | TokenRefusal>>();
  readonly #userId: string;
  readonly #onRefused: (credential: string) => void;

  constructor(state: DurableObjectState, env: Secrets, onRefused: (credential: string) => void) {
    super(state, env, "links", MIGRATIONS);
    this.#userId = state.id.toString();
    this.#onRefused = onRefused;
  }

  #purpose({ credential, tenantId }: LinkKey): string {
    return JSON.stringify(["link", this.#userId, credential, tenantId]);
  }

  #rows(where = "1", ...values: string[]): Row[] {
    return this.sql.exec<Row>(`SELECT * FROM links WHERE ${where}`, ...values).toArray();
  }

  #row({ credential, tenantId }: LinkKey): Row | undefined {
    return this.#rows("credential = ? AND reach = ?", credential, tenantId)[0];
  }

  #seal(key: LinkKey, tokens: Tokens): Promise<string> {
    return seal(this.env, this.#purpose(key), JSON.stringify(tokens));
  }

  async #open(row: Row | undefined): Promise<Tokens | undefined> {
    const text = row && (await unseal(this.env, this.#purpose(keyOf(row)), row.sealed));
    return text === undefined ? undefined : JSON.parse(text);
  }

  /** Changes nothing where the link was replaced or removed in the meantime. */
  async #replace(row: Row, tokens: Tokens): Promise<void> {
    const sealed = await this.#seal(keyOf(row), tokens);
    const update = "UPDATE links SET sealed = ?, scopes = coalesce(?, scopes), expires_at = ? WHERE sealed = ?";
    this.sql.exec(update, sealed, tokens.scopes?.join(" ") ?? null, tokens.expiresAt ?? null, row.sealed);
  }

  list(): Link[] {
    return this.#rows("credential NOT GLOB ?", `${SIGN_IN_PREFIX}*`).map((row) => ({
      ...keyOf(row),
      listedAs: row.listed_as === null ? undefined : JSON.parse(row.listed_as),
      scopes: row.scopes?.split(" "),
      linkedAt: row.linked_at,
      expiresAt: row.expires_at ?? undefined,
      refused: row.refused ? true : undefined,
    }));
  }

  /** The tokens that the provider has not refused, most recently issued first, those of a sign-in included. */
  usableKeys(credential: string): LinkKey[] {
    const where = "credential IN (?, ?) AND NOT refused ORDER BY expires_at DESC, linked_at DESC";
    return this.#rows(where, credential, signInKey(credential).credential).map(keyOf);
  }

  /** Some providers give a refresh token only with the first consent, so later tokens of that account inherit it. */
  async #withRefreshToken(keys: LinkKey[], tokens: Tokens, { isSignInAccount }: SaveOptions): Promise<Tokens> {
    for (const row of tokens.refresh ? [] : keys.map((key) => this.#row(key))) {
      const earlier = row?.refused ? undefined : await this.#open(row);
      const sameAccount = isSignInAccount || (tokens.subject !== undefined && earlier?.subject === tokens.subject);
      if (earlier?.refresh && sameAccount && earlier.client?.id === tokens.client?.id)
        return { ...tokens, refresh: earlier.refresh };
    }
    return tokens;
  }

  #wouldOverrideChoice(key: LinkKey, { scopes }: Tokens): boolean {
    const unlinked = "SELECT 1 FROM unlinked WHERE credential = ?1 AND (reach IN (?2, '') OR ?2 = '')";
    const row = this.#row(key);
    if (!row) return this.sql.exec(unlinked, key.credential, key.tenantId).toArray().length > 0;
    const granted = row.refused ? [] : (row.scopes?.split(" ") ?? []);
    return scopes !== undefined && granted.some((scope) => !scopes.includes(scope));
  }

  /** Returns whether the account was linked. If not, the tokens are kept only to check the sign-in. */
  async save(wanted: LinkKey, given: Tokens, options: SaveOptions = {}): Promise<boolean> {
    const spare = signInKey(wanted.credential);
    const key = options.incidental && this.#wouldOverrideChoice(wanted, given) ? spare : wanted;
    const tokens = await this.#withRefreshToken(options.isSignInAccount ? [key, spare] : [key], given, options);
    const sealed = await this.#seal(key, tokens);
    const upsert = `INSERT INTO links VALUES (?, ?, ?, ?, ?, ?, NULL, 0) ON CONFLICT DO UPDATE SET sealed = excluded.sealed,
      scopes = excluded.scopes, linked_at = excluded.linked_at, expires_at = excluded.expires_at, refused = 0`;
    const scopes = tokens.scopes?.join(" ") ?? null;
    this.sql.exec(upsert, key.credential, key.tenantId, sealed, scopes, Date.now(), tokens.expiresAt ?? null);
    if (key === spare) return false;
    this.sql.exec("DELETE FROM links WHERE credential = ?", spare.credential);
    this.sql.exec("DELETE FROM unlinked WHERE credential = ? AND reach = ?", key.credential, key.tenantId);
    return true;
  }

  describeTenant({ credential, tenantId }: LinkKey, tenant: Tenant): void {
    const update = "UPDATE links SET listed_as = ? WHERE credential = ? AND reach = ?";
    this.sql.exec(update, JSON.stringify(tenant), credential, tenantId);
  }

  /** A confined link stays in the list, or else a total over all of the person's tenants would silently lack one. */
  #markRefused(row: Row, { name }: Provider): void {
    if (this.#row(keyOf(row))?.sealed !== row.sealed) return;
    if (row.reach) this.sql.exec("UPDATE links SET refused = 1 WHERE sealed = ?", row.sealed);
    else this.sql.exec("DELETE FROM links WHERE sealed = ?", row.sealed);
    this.#onRefused(name);
  }

  async #refresh(provider: Provider, row: Row, tokens: Tokens, stillGood: boolean): Promise<Access | TokenRefusal> {
    const linkedAt = row.linked_at;
    try {
      const fresh = await grantTokens(this.env, provider, "refresh_token", { refresh_token: tokens.refresh ?? "" });
      const kept = { refresh: fresh.refresh ?? tokens.refresh, idToken: fresh.idToken ?? tokens.idToken };
      // The platform holds back this reply until the write is durable.
      await this.#replace(row, { ...fresh, ...kept, subject: tokens.subject });
      return { access: fresh.access, renewAt: fresh.renewAt, linkedAt };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (error.type === "auth_required") this.#markRefused(row, provider);
      else if (stillGood)
        return { access: tokens.access, renewAt: Math.min(Date.now() + 5000, tokens.expiresAt ?? 0), linkedAt };
      return asRefusal(error);
    }
  }

  /** A usable access token. `rejected` is one that the upstream turned down. However many ask at once, one refreshes. */
  async access(key: LinkKey, provider?: Provider, rejected?: string): Promise<Access | TokenRefusal> {
    const row = this.#row(key);
    const tokens = await this.#open(row);
    if (!row || !tokens || row.refused) return asRefusal(NOT_LINKED);
    const running = this.#refreshing.get(row.sealed);
    if (running) return running;
    const latest = this.#row(key);
    if (latest?.sealed !== row.sealed || latest.refused) return this.access(key, provider, rejected);
    const now = Date.now();
    const good = tokens.access !== rejected && now < (tokens.expiresAt ?? Number.POSITIVE_INFINITY);
    const current = { access: tokens.access, renewAt: tokens.renewAt, linkedAt: row.linked_at };
    if (good && now < (tokens.renewAt ?? Number.POSITIVE_INFINITY)) return current;
    if (!provider || !tokens.refresh) {
      if (provider && tokens.access === rejected) this.#onRefused(provider.name);
      return good ? current : asRefusal(NOT_LINKED);
    }
    const refreshing = this.#refresh({ ...provider, client: tokens.client }, row, tokens, good).finally(() =>
      this.#refreshing.delete(row.sealed),
    );
    this.#refreshing.set(row.sealed, refreshing);
    return refreshing;
  }

  /** Refreshes now if there is a refresh token, to learn whether the provider still accepts it. */
  async renew(key: LinkKey, provider: Provider): Promise<{ tokens: Tokens; idTokenIsOld: boolean } | TokenRefusal> {
    const before = await this.#open(this.#row(key));
    const result = before?.refresh ? await this.access(key, provider, before.access) : undefined;
    if (result && "refusal" in result) return result;
    const tokens = await this.#open(this.#row(key));
    return tokens ? { tokens, idTokenIsOld: tokens.idToken === before?.idToken } : asRefusal(NOT_LINKED);
  }

  /**
   * Removes up to `LINKS_PER_REMOVAL` of a credential's links, or of those for `tenantIds`, and asks the provider to
   * revoke them. Returns how many it removed, and how many the provider confirmed. Named links were unlinked by the
   * person, and a sign-in does not restore them.
   */
  async remove(
    credential: string,
    tenantIds: string[] | undefined,
    provider?: Provider,
  ): Promise<{ removed: number; revoked: number }> {
    await Promise.allSettled(this.#refreshing.values());
    const rows = this.#rows("credential = ?", credential)
      .filter(({ reach }) => tenantIds?.includes(reach) ?? true)
      .slice(0, LINKS_PER_REMOVAL);
    for (const { sealed, reach } of rows) {
      this.sql.exec("DELETE FROM links WHERE sealed = ?", sealed);
      if (tenantIds) this.sql.exec("INSERT OR IGNORE INTO unlinked VALUES (?, ?)", credential, reach);
    }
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
      const sealed = tokens && (await this.#seal(keyOf(row), tokens));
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
