import type { Directory } from "./objects/directory.ts";
import type { UpstreamState } from "./objects/upstream.ts";
import type { UserState } from "./objects/user.ts";
import type { Secrets } from "./secrets.ts";

export interface Env extends Secrets {
  /** Set behind a reverse proxy, where a request's own URL is not the one that people use. */
  MONBAN_PUBLIC_URL?: string;
  OAUTH_KV: KVNamespace;
  CATALOG_KV: KVNamespace;
  SHIPPED_CATALOG: Fetcher;
  USERS: DurableObjectNamespace<UserState>;
  DIRECTORY: DurableObjectNamespace<Directory>;
  UPSTREAMS: DurableObjectNamespace<UpstreamState>;
  /** The objects of scripts/runner.ts. A `wrangler.toml` that was written before scripts existed lacks this binding. */
  SCRIPTS?: DurableObjectNamespace;
}

export const userState = (env: Env, userId: string): DurableObjectStub<UserState> => env.USERS.getByName(userId);

/** The one object that all users share. Reads must not call it, or it would become a bottleneck. */
export const directory = (env: Env): DurableObjectStub<Directory> => env.DIRECTORY.getByName("directory");

export const outbox = (env: Env, userId: string) => env.UPSTREAMS.getByName(`outbox ${userId}`).outbox;
