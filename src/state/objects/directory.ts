import { DurableObject } from "cloudflare:workers";
import type { Secrets } from "../secrets.ts";
import { PendingStore } from "../stores/pending.ts";
import { PeopleStore } from "../stores/people.ts";
import { sweepAll } from "../stores/store.ts";
import { ThrottleStore } from "../stores/throttle.ts";
import { Submissions } from "./submissions.ts";

/** What spans users: who exists, what waits for an approver, and attempts to sign in. */
export class Directory extends DurableObject<Secrets> {
  readonly #stores = {
    people: new PeopleStore(this.ctx, this.env),
    pending: new PendingStore(this.ctx, this.env),
    throttle: new ThrottleStore(this.ctx, this.env),
  };

  readonly #submissions = new Submissions();

  get submissions(): Submissions {
    return this.#submissions;
  }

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
