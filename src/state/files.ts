import type { Env } from "./env.ts";
import { Store } from "./store.ts";

const MIGRATIONS: string[] = [];

export class FileStore extends Store {
  constructor(state: DurableObjectState, env: Env) {
    super(state, env, "files", MIGRATIONS);
  }
}
