import { DurableObject } from "cloudflare:workers";
import type { Env } from "./env.ts";
import { PendingStore } from "./pending.ts";
import { PeopleStore } from "./people.ts";
import { sweepAll } from "./store.ts";
import { ThrottleStore } from "./throttle.ts";

/** What spans users: who exists, what waits for an approver, and attempts to sign in. */
export class Directory extends DurableObject<Env> {
  readonly #stores = {
    people: new PeopleStore(this.ctx, this.env),
    pending: new PendingStore(this.ctx, this.env),
    throttle: new ThrottleStore(this.ctx, this.env),
  };

  get people(): PeopleStore {
    return this.#stores.people;
  }

  get pending(): PendingStore {
    return this.#stores.pending;
  }

  get throttle(): ThrottleStore {
    return this.#stores.throttle;
  }

  override alarm(): Promise<void> {
    return sweepAll(this.ctx.storage, Object.values(this.#stores));
  }
}
