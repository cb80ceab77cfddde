import { DurableObject } from "cloudflare:workers";
import { ActivitySearch, type Users } from "../activity/search.ts";
import { secretId } from "../sealing.ts";
import type { Secrets } from "../secrets.ts";
import { AccountStore, type Admission, type Profile, signsInAtProvider } from "../stores/account.ts";
import { AuditStore } from "../stores/audit.ts";
import { type Connection, ConnectionStore } from "../stores/connections.ts";
import { DraftStore } from "../stores/drafts/drafts.ts";
import { PlanStore } from "../stores/drafts/plans.ts";
import { DraftTable } from "../stores/drafts/table.ts";
import { FileStore } from "../stores/files.ts";
import { type Link, LinkStore } from "../stores/links.ts";
import { OAuthRecordStore } from "../stores/oauth-records.ts";
import { ReplyStore } from "../stores/replies.ts";
import { type SignInStatus, SignInStore } from "../stores/sign-in.ts";
import { Store, sweepAll } from "../stores/store.ts";
import { TenantStore } from "../stores/tenants.ts";

export interface LoadedAccount {
  profile: Profile;
  epoch: string;
  admission: Admission;
  links: Link[];
  connection?: Connection;
  /** Absent for the owner and for service identities. */
  signIn?: SignInStatus;
}

function openStores(state: DurableObjectState, env: Secrets & { USERS: Users }) {
  const tenants = new TenantStore(state, env);
  const audit = new AuditStore(state, env, tenants);
  const connections = new ConnectionStore(state, env);
  const draftTable = new DraftTable(state.storage, audit, connections);
  const account = new AccountStore(state, env);
  const links = new LinkStore(state, env, (credential) => signIn.noteRefusal(credential));
  const signIn: SignInStore = new SignInStore(state, env, account, links);
  return {
    account,
    links,
    signIn,
    connections,
    oauthRecords: new OAuthRecordStore(state, env),
    tenants,
    drafts: new DraftStore(state, env, draftTable),
    plans: new PlanStore(draftTable),
    files: new FileStore(state, env),
    replies: new ReplyStore(state, env),
    audit,
    activity: new ActivitySearch(audit, draftTable, env.USERS),
  };
}

/** Everything that belongs to one person or service identity. */
export class UserState extends DurableObject<Secrets & { USERS: Users }> {
  #opened: ReturnType<typeof openStores> | undefined;

  get #stores(): ReturnType<typeof openStores> {
    this.#opened ??= openStores(this.ctx, this.env);
    return this.#opened;
  }

  get account(): AccountStore {
    return this.#stores.account;
  }

  get links(): LinkStore {
    return this.#stores.links;
  }

  get signIn(): SignInStore {
    return this.#stores.signIn;
  }

  get connections(): ConnectionStore {
    return this.#stores.connections;
  }

  get oauthRecords(): OAuthRecordStore {
    return this.#stores.oauthRecords;
  }

  get tenants(): TenantStore {
    return this.#stores.tenants;
  }

  get drafts(): DraftStore {
    return this.#stores.drafts;
  }

  get plans(): PlanStore {
    return this.#stores.plans;
  }

  get files(): FileStore {
    return this.#stores.files;
  }

  get replies(): ReplyStore {
    return this.#stores.replies;
  }

  get audit(): AuditStore {
    return this.#stores.audit;
  }

  get activity(): ActivitySearch {
    return this.#stores.activity;
  }

  #tables(): string[] {
    const query =
      "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_*' AND name NOT GLOB 'sqlite_*'";
    return this.ctx.storage.sql
      .exec<{ name: string }>(query)
      .toArray()
      .map(({ name }) => name);
  }

  /** Opening the stores creates their tables, which must not happen for a user id that a stranger made up. */
  #exists(): boolean {
    return this.#opened !== undefined || this.#tables().length > 0;
  }

  /** Safe to call with an unverified user id: it stores nothing for an unknown user. */
  readOAuthRecord(key: string): string | null | undefined {
    return this.#exists() ? this.oauthRecords.get(key) : undefined;
  }

  /**
   * Safe to call with an unverified user id: it stores nothing for an unknown user. With `hash` (null for an OAuth
   * grant), the connection is returned only if its token has that hash, and its last use is updated.
   */
  loadAccount(connectionId?: string, hash?: string | null): LoadedAccount | undefined {
    const account = this.#exists() ? this.account.get() : undefined;
    if (!account) return undefined;
    const { connections } = this;
    const connection =
      connectionId === undefined
        ? undefined
        : hash === undefined
          ? connections.get(connectionId)
          : connections.use(connectionId, hash);
    const signIn = signsInAtProvider(account.profile) ? this.signIn.status(account.profile.provider) : undefined;
    return { ...account, links: this.links.list(), connection, signIn };
  }

  /** Ends a connection, and the unsent drafts that it made. */
  revoke(connectionId: string): Connection | undefined {
    this.drafts.endOpen(connectionId);
    this.tenants.forget(connectionId);
    return this.connections.remove(connectionId);
  }

  /** Seals the links again. Undefined where this object does not run with the expected secret yet. */
  async reseal(expectedSecretId: string): Promise<{ resealed: number; unreadable: number } | undefined> {
    return (await secretId(this.env)) === expectedSecretId ? this.links.reseal() : undefined;
  }

  /** Deletes everything but the audit trail, which stays for its retention. */
  erase(): void {
    for (const name of this.#tables())
      if (name !== "audit" && name !== "formats") this.ctx.storage.sql.exec(`DELETE FROM "${name}"`);
  }

  override alarm(): Promise<void> {
    return sweepAll(
      this.ctx.storage,
      Object.values(this.#stores).filter((store) => store instanceof Store),
    );
  }
}
