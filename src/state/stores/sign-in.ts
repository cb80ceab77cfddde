import { canonicalJson } from "../../base/json.ts";
import { log } from "../../base/log.ts";
import type { OAuthCredential } from "../../config/credentials.ts";
import { readIdentity } from "../identity.ts";
import type { Provider } from "../provider.ts";
import type { Secrets } from "../secrets.ts";
import type { AccountStore, Profile } from "./account.ts";
import type { LinkKey, LinkStore } from "./links.ts";
import { Store } from "./store.ts";

const MIGRATIONS = ["CREATE TABLE sign_in (id INTEGER PRIMARY KEY CHECK (id = 1), status TEXT NOT NULL)"];

const RETRY_AFTER_OUTAGE_MS = 300_000;
/** A check that takes longer goes on in the background, so that a provider which hangs does not hold up requests. */
const MAX_WAIT_MS = 5000;
const MAX_TOKENS_TRIED = 3;

/** What is known of a person's latest sign-in through a provider. Times are epoch milliseconds. */
export interface SignInStatus {
  signedInAt: number;
  checkedAt: number;
  /** After an outage, the provider is not asked again before this time. */
  retryAt?: number;
  /** The gateway has held tokens with which to check. If they are all gone at the next check, the sign-in ends. */
  hadTokens: boolean;
  ended?: boolean;
  endedAt?: number;
  /** A change that is still to reach the audit trail or the directory. */
  unreported?: "ended" | "profile";
}

type Verdict = Profile | "refused" | "outage" | "uncheckable";

/**
 * Checks whether a person's provider still accepts their sign-in. The check runs here so that only one runs at a time.
 */
export class SignInStore extends Store {
  readonly #account: AccountStore;
  readonly #links: LinkStore;
  #checking: Promise<unknown> | undefined;

  constructor(state: DurableObjectState, env: Secrets, account: AccountStore, links: LinkStore) {
    super(state, env, "signIn", MIGRATIONS);
    this.#account = account;
    this.#links = links;
  }

  #save(status: SignInStatus): SignInStatus {
    this.sql.exec("INSERT OR REPLACE INTO sign_in VALUES (1, ?)", JSON.stringify(status));
    return status;
  }

  begin(): void {
    this.#save({ signedInAt: Date.now(), checkedAt: Date.now(), hadTokens: true });
  }

  /** A sign-in from before this store existed counts from the first time that it is asked about. */
  status(provider: string): SignInStatus {
    const [row] = this.sql.exec<{ status: string }>("SELECT status FROM sign_in");
    if (row) return JSON.parse(row.status);
    const hadTokens = this.#links.usableKeys(provider).length > 0;
    return this.#save({ signedInAt: Date.now(), checkedAt: Date.now(), hadTokens });
  }

  /** Returns false if another request has already reported the change. */
  markReported(provider: string): boolean {
    const { unreported, ...status } = this.status(provider);
    this.#save(status);
    return unreported !== undefined;
  }

  #end(status: SignInStatus): void {
    if (status.ended) return;
    this.#save({ ...status, ended: true, endedAt: Date.now(), unreported: "ended" });
    this.#account.endSessions();
  }

  /** The provider has refused one of the person's tokens. If they have others, a check with those decides. */
  noteRefusal(credential: string): void {
    if (credential !== this.#account.get()?.profile.provider) return;
    const status = this.status(credential);
    if (this.#links.usableKeys(credential).length === 0) this.#end(status);
    else this.#save({ ...status, checkedAt: 0 });
  }

  async #ask(provider: Provider<OAuthCredential>, key: LinkKey, known: Profile): Promise<Verdict> {
    const renewed = await this.#links.renew(key, provider);
    if ("refusal" in renewed) return renewed.refusal.type === "auth_required" ? "refused" : "outage";
    const { tokens, idTokenIsOld } = renewed;
    if (!tokens.refresh && Date.now() >= (tokens.expiresAt ?? Number.POSITIVE_INFINITY)) return "uncheckable";
    const query = { env: this.env, provider, tokens, idTokenIsOld, expectedSubject: known.subject };
    const identity = await readIdentity(query).catch(() => undefined);
    if (!identity) return "outage";
    if (identity.profile) return identity.profile.subject === known.subject ? identity.profile : "refused";
    return identity.unauthorized ? "refused" : "uncheckable";
  }

  async #check(provider: Provider<OAuthCredential>, known: Profile): Promise<void> {
    const before = this.status(provider.name);
    let verdict: Verdict = before.hadTokens ? "refused" : "uncheckable";
    // One tenant can drop a person who still belongs to others, so one refused token does not decide.
    for (const key of this.#links.usableKeys(provider.name).slice(0, MAX_TOKENS_TRIED)) {
      verdict = await this.#ask(provider, key, known);
      if (verdict !== "refused") break;
    }
    log({ event: "sign_in_check", credential: provider.name, result: typeof verdict === "string" ? verdict : "ok" });
    // The person may have signed in again, or deleted their data, while the provider was being asked.
    const status = this.#account.get() && this.status(provider.name);
    if (status?.signedInAt !== before.signedInAt) return;
    if (verdict === "refused") this.#end(status);
    else if (verdict === "outage") this.#save({ ...status, retryAt: Date.now() + RETRY_AFTER_OUTAGE_MS });
    else if (verdict === "uncheckable" || canonicalJson(verdict) === canonicalJson(known))
      this.#save({ ...status, checkedAt: Date.now() });
    else {
      this.#account.updateProfile(verdict);
      this.#save({ ...status, checkedAt: Date.now(), unreported: "profile" });
    }
  }

  /** Asks the provider who this person is now, unless another request has done so since `checkedAt`. */
  async check(provider: Provider<OAuthCredential>, checkedAt: number): Promise<void> {
    const known = this.#account.get()?.profile;
    if (!this.#checking && known && this.status(provider.name).checkedAt === checkedAt) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = setTimeout(resolve, MAX_WAIT_MS);
      const running = this.#check(provider, known).finally(() => {
        clearTimeout(timer);
        this.#checking = undefined;
      });
      this.#checking = Promise.race([running, promise]);
    }
    await this.#checking;
  }
}
