import type { Env } from "./env.ts";
import { Store } from "./store.ts";

const MIGRATIONS: string[] = [];

export class ConnectionStore extends Store {
  constructor(state: DurableObjectState, env: Env) {
    super(state, env, "connections", MIGRATIONS);
  }
}
