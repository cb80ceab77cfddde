/** What the Worker needs of the platform; a `wrangler.toml` says the same. */
export const COMPATIBILITY = { date: "2026-12-01", flags: ["nodejs_compat", "global_fetch_strictly_public"] } as const;
export const KV_NAMESPACES = ["OAUTH_KV", "CATALOG_KV"] as const;
export const DURABLE_OBJECTS = {
  USERS: "UserState",
  DIRECTORY: "Directory",
  UPSTREAMS: "UpstreamState",
  SCRIPTS: "ScriptRunner",
} as const;
/** Cloudflare applies each tag once, so a released entry never changes, and a new class gets a new one. */
export const OBJECT_MIGRATIONS = [
  { tag: "v1", classes: ["UserState", "Directory", "UpstreamState"] },
  { tag: "v2", classes: ["ScriptRunner"] },
];
export const SHIPPED_CATALOG = "SHIPPED_CATALOG";

/** A variable with a random value, by which `deploy` tells this project's Worker from another of the same name. */
export const PROJECT_ID = "MONBAN_PROJECT_ID";
