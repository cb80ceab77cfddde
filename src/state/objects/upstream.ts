import { DurableObject } from "cloudflare:workers";
import { Failure } from "../../base/failure.ts";
import type { Provider } from "../provider.ts";
import { seal, unseal } from "../sealing.ts";
import type { Secrets } from "../secrets.ts";
import { NoticeStore } from "../stores/notices.ts";
import { Outbox } from "../stores/outbox.ts";
import { Pacer } from "../stores/pacer.ts";
import { sweepAll } from "../stores/store.ts";
import { asRefusal, grantTokens, type Refusal, type Tokens } from "../token-endpoint.ts";

/**
 * Work toward the outside that needs one place. Each object has one job, which its name tells: an upstream's queue, the
 * token of a client-credentials grant, one user's outbox, or the notices.
 */
export class UpstreamState extends DurableObject<Secrets> {
  readonly #pacer = new Pacer(this.ctx, this.env);
  readonly #outbox = new Outbox(this.ctx, this.env);
  readonly #notices = new NoticeStore(this.ctx, this.env);
  #granting: Promise<Tokens | Refusal> | undefined;

  get pacer(): Pacer {
    return this.#pacer;
  }

  get outbox(): Outbox {
    return this.#outbox;
  }

  get notices(): NoticeStore {
    return this.#notices;
  }

  async #grant(provider: Provider, purpose: string): Promise<Tokens | Refusal> {
    try {
      const scope = provider.credential.scopes?.join(" ");
      const tokens = await grantTokens(this.env, provider, "client_credentials", scope ? { scope } : {});
      this.ctx.storage.kv.put("client:token", await seal(this.env, purpose, JSON.stringify(tokens)));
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

  /** `refused` is a token that the upstream turned down. */
  async clientToken(provider: Provider, refused?: string): Promise<Tokens | Refusal> {
    // A token that was granted under other settings does not open.
    const purpose = `client ${JSON.stringify(provider)}`;
    const sealed = this.ctx.storage.kv.get<string>("client:token");
    const text = await unseal(this.env, purpose, sealed ?? "");
    if (sealed !== this.ctx.storage.kv.get("client:token")) return this.clientToken(provider, refused);
    const tokens: Tokens | undefined = text && JSON.parse(text);
    if (tokens && tokens.access !== refused && Date.now() < (tokens.renewAt ?? Number.POSITIVE_INFINITY)) return tokens;
    this.#granting ??= this.#grant(provider, purpose).finally(() => {
      this.#granting = undefined;
    });
    return this.#granting;
  }

  override async alarm(): Promise<void> {
    await this.#notices.postDue();
    await this.#outbox.sendDue();
    await sweepAll(this.ctx.storage, [this.#pacer, this.#outbox, this.#notices]);
  }
}
