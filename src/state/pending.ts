import type { Env } from "./env.ts";
import { Store } from "./store.ts";

const MIGRATIONS: string[] = [];

export class PendingStore extends Store {
  constructor(state: DurableObjectState, env: Env) {
    super(state, env, "pending", MIGRATIONS);
  }
}
