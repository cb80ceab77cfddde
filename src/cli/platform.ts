/** What the Worker needs of the platform; a `wrangler.toml` says the same. */
export const COMPATIBILITY = { date: "2026-12-01", flags: ["nodejs_compat", "global_fetch_strictly_public"] } as const;
export const KV_NAMESPACES = ["OAUTH_KV", "CATALOG_KV"] as const;
export const DURABLE_OBJECTS = {
  USERS: "UserState",
  DIRECTORY: "Directory",
  UPSTREAMS: "UpstreamState",
  SCRIPTS: "ScriptRunner",
} as const;
export const SHIPPED_CATALOG = "SHIPPED_CATALOG";
