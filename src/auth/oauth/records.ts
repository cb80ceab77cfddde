import { utf8 } from "../../base/bytes.ts";
import { directory, userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import { USER_ID } from "../identity/people.ts";
import { forgetUser } from "../recent.ts";
import { revokeConnection } from "./connections.ts";

/** How long an unused grant or registration lasts. No record lasts longer. */
export const MAX_IDLE_SECONDS = 90 * 86_400;

const MAX_KV_KEY_BYTES = 512;

/** Grants and tokens have the keys `grant:USER:GRANT` and `token:USER:GRANT:HASH`. Other records belong to no user. */
function parseKey(key: string): { kind?: string; userId?: string; grantId?: string } {
  const [kind, userId, grantId] = key.split(":");
  return kind === "grant" || kind === "token" ? { kind, userId, grantId } : {};
}

/**
 * The part of KV's interface that the OAuth library uses, served from Durable Objects. KV itself does not suit these
 * records: a change takes up to a minute to be seen elsewhere, a key takes one write a second, and the free plan takes
 * 1,000 writes a day. `OAUTH_KV` is only read, for the records that earlier versions left there.
 */
export class OAuthRecords {
  readonly #gateway: Gateway;

  constructor(gateway: Gateway) {
    this.#gateway = gateway;
  }

  #storeFor(key: string) {
    const { env } = this.#gateway;
    const { userId } = parseKey(key);
    return (userId === undefined ? directory(env) : userState(env, userId)).oauthRecords;
  }

  async #read(key: string): Promise<string | null> {
    const { env } = this.#gateway;
    const { userId } = parseKey(key);
    // Keys are made from what a client sent, so they can be anything.
    if (utf8(key).length > MAX_KV_KEY_BYTES || (userId !== undefined && !USER_ID.test(userId))) return null;
    const value = await (userId === undefined
      ? directory(env).oauthRecords.get(key)
      : userState(env, userId).readOAuthRecord(key));
    return value === undefined ? env.OAUTH_KV.get(key) : value;
  }

  async get(key: string, options?: { type: "json" }): Promise<unknown> {
    const text = await this.#read(key);
    return text !== null && options?.type === "json" ? JSON.parse(text) : text;
  }

  async put(key: string, value: string | null, options: KVNamespacePutOptions = {}): Promise<void> {
    const { expiration, expirationTtl = MAX_IDLE_SECONDS } = options;
    const expiresAt = expiration === undefined ? Date.now() + expirationTtl * 1000 : expiration * 1000;
    await this.#storeFor(key).put(key, value, expiresAt);
  }

  /** The library deletes a token or a grant to revoke it. */
  async delete(key: string): Promise<void> {
    const { kind, userId, grantId } = parseKey(key);
    // The connection ends first, so that the client can repeat a revocation that failed halfway.
    if (kind === "grant" && userId && grantId) await this.#revokeConnectionOf(userId, grantId);
    // The deletion is stored, or a copy in `OAUTH_KV` would be read in the record's place.
    await this.put(key, null);
    if (userId) forgetUser(userId);
  }

  /** The library lists a grant's tokens to delete them. Any in `OAUTH_KV` are left out: they end with the connection. */
  async list({ prefix }: { prefix: string }) {
    const names = await this.#storeFor(prefix).keys(prefix);
    return { keys: names.map((name) => ({ name })), list_complete: true };
  }

  async #revokeConnectionOf(userId: string, grantId: string): Promise<void> {
    const account = await userState(this.#gateway.env, userId).loadAccount();
    const connections = await userState(this.#gateway.env, userId).connections.list();
    const connection = connections.find((each) => each.grantId === grantId);
    if (account && connection)
      await revokeConnection(this.#gateway, { userId, name: account.profile.name }, connection.id);
  }
}
