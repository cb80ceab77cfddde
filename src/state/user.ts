import { DurableObject } from "cloudflare:workers";
import { AccountStore } from "./account.ts";
import { AuditStore } from "./audit.ts";
import { ConnectionStore } from "./connections.ts";
import { DraftStore } from "./drafts.ts";
import type { Env } from "./env.ts";
import { FileStore } from "./files.ts";
import { LinkStore } from "./links.ts";
import { ReplyStore } from "./replies.ts";
import { sweepAll } from "./store.ts";
import { TenantStore } from "./tenants.ts";

/** Everything that belongs to one person or service identity. */
export class UserState extends DurableObject<Env> {
  readonly #stores = {
    account: new AccountStore(this.ctx, this.env),
    links: new LinkStore(this.ctx, this.env),
    connections: new ConnectionStore(this.ctx, this.env),
    tenants: new TenantStore(this.ctx, this.env),
    drafts: new DraftStore(this.ctx, this.env),
    files: new FileStore(this.ctx, this.env),
    replies: new ReplyStore(this.ctx, this.env),
    audit: new AuditStore(this.ctx, this.env),
  };

  get account(): AccountStore {
    return this.#stores.account;
  }

  get links(): LinkStore {
    return this.#stores.links;
  }

  get connections(): ConnectionStore {
    return this.#stores.connections;
  }

  get tenants(): TenantStore {
    return this.#stores.tenants;
  }

  get drafts(): DraftStore {
    return this.#stores.drafts;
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

  /** Deletes everything but the audit trail, which stays for its retention. */
  erase(): void {
    const ours =
      "type = 'table' AND name NOT IN ('audit', 'formats') AND name NOT GLOB '_*' AND name NOT GLOB 'sqlite_*'";
    const { sql } = this.ctx.storage;
    for (const { name } of sql.exec<{ name: string }>(`SELECT name FROM sqlite_master WHERE ${ours}`).toArray()) {
      sql.exec(`DELETE FROM "${name}"`);
    }
  }

  override alarm(): Promise<void> {
    return sweepAll(this.ctx.storage, Object.values(this.#stores));
  }
}
