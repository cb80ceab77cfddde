import type { Env } from "./env.ts";
import { Store } from "./store.ts";

const MIGRATIONS: string[] = [];

export class ReplyStore extends Store {
  constructor(state: DurableObjectState, env: Env) {
    super(state, env, "replies", MIGRATIONS);
  }
}
