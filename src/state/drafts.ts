import type { Env } from "./env.ts";
import { Store } from "./store.ts";

const MIGRATIONS: string[] = [];

export class DraftStore extends Store {
  constructor(state: DurableObjectState, env: Env) {
    super(state, env, "drafts", MIGRATIONS);
  }
}
