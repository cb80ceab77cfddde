import type { Directory } from "./directory.ts";
import type { UpstreamState } from "./upstream.ts";
import type { UserState } from "./user.ts";

export interface Env {
  MONBAN_SECRET: string;
  MONBAN_ADMIN_KEY: string;
  /** Set behind a reverse proxy, where a request's own URL is not the one that people use. */
  MONBAN_PUBLIC_URL?: string;
  OAUTH_KV: KVNamespace;
  CATALOG_KV: KVNamespace;
  SHIPPED_CATALOG: Fetcher;
  USERS: DurableObjectNamespace<UserState>;
  DIRECTORY: DurableObjectNamespace<Directory>;
  UPSTREAMS: DurableObjectNamespace<UpstreamState>;
}

/** A secret that configuration names, or undefined where it is not set. */
export function readSecret(env: Env, name: string): string | undefined {
  const value = (env as unknown as Record<string, unknown>)[name];
  return typeof value === "string" && value !== "" ? value : undefined;
}

export const userState = (env: Env, userId: string): DurableObjectStub<UserState> => env.USERS.getByName(userId);

/** Shared by all users, so no read passes through it. */
export const directory = (env: Env): DurableObjectStub<Directory> => env.DIRECTORY.getByName("directory");
