import { DurableObject } from "cloudflare:workers";
import { Failure } from "../../base/failure.ts";
import type { Provider } from "../provider.ts";
import { seal, secretId, unseal } from "../sealing.ts";
import type { Secrets } from "../secrets.ts";
import { NoticeStore } from "../stores/notices.ts";
import { Outbox } from "../stores/outbox.ts";
import { Pacer } from "../stores/pacer.ts";
import { sweepAll } from "../stores/store.ts";
import { asRefusal, grantTokens, type TokenRefusal, type Tokens } from "../token-endpoint.ts";

const CLIENT_TOKEN_KEY = "client:token";

/**
 * Coordinates outgoing requests across isolates. Each object has one job, which its name tells: an upstream's queue, the
 * token of a client-credentials grant, one user's outbox, or the notices.
 */
export class UpstreamState extends DurableObject<Secrets> {
  readonly #pacer = new Pacer(this.ctx, this.env);
  readonly #outbox = new Outbox(this.ctx, this.env);
  readonly #notices = new NoticeStore(this.ctx, this.env);
  #runningGrant: Promise<Tokens | TokenRefusal> | undefined;

  get pacer(): Pacer {
    return this.#pacer;
  }

  get outbox(): Outbox {
    return this.#outbox;
  }

  get notices(): NoticeStore {
    return this.#notices;
  }

  async #grant(provider: Provider, purpose: string): Promise<Tokens | TokenRefusal> {
    try {
      const scope = provider.credential.scopes?.join(" ");
      const tokens = await grantTokens(this.env, provider, "client_credentials", scope ? { scope } : {});
      this.ctx.storage.kv.put(CLIENT_TOKEN_KEY, await seal(this.env, purpose, JSON.stringify(tokens)));
      return tokens;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const refused = new Failure(
        "upstream_auth",
        `${provider.name} refused the gateway's client. Its owner should check the client's id and secret.`,
      );
      return asRefusal(error.type === "auth_required" ? refused : error);
    }
  }

  /** A usable client-credentials token. `refused` is one that the upstream rejected, and is never returned. */
  async clientToken(provider: Provider, refused?: string): Promise<Tokens | TokenRefusal> {
    // The provider's settings are part of the purpose, so a token that was granted under other settings is not used.
    const purpose = `client ${JSON.stringify(provider)}`;
    const sealed = this.ctx.storage.kv.get<string>(CLIENT_TOKEN_KEY);
    const text = await unseal(this.env, purpose, sealed ?? "");
    if (sealed !== this.ctx.storage.kv.get(CLIENT_TOKEN_KEY)) return this.clientToken(provider, refused);
    const tokens: Tokens | undefined = text && JSON.parse(text);
    if (tokens && tokens.access !== refused && Date.now() < (tokens.renewAt ?? Number.POSITIVE_INFINITY)) return tokens;
    this.#runningGrant ??= this.#grant(provider, purpose).finally(() => {
      this.#runningGrant = undefined;
    });
    return this.#runningGrant;
  }

  /**
   * Deletes the sealed token, so that the next call requests a new one, and returns whether there was one. Undefined
   * where this object does not run with the expected secret yet.
   */
  async discardClientToken(expectedSecretId: string): Promise<boolean | undefined> {
    return (await secretId(this.env)) === expectedSecretId ? this.ctx.storage.kv.delete(CLIENT_TOKEN_KEY) : undefined;
  }

  override async alarm(): Promise<void> {
    await this.#notices.postDue();
    await this.#outbox.sendDue();
    await sweepAll(this.ctx.storage, [this.#pacer, this.#outbox, this.#notices]);
  }
}
