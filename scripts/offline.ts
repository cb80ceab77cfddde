import { mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Switches off everything that makes wrangler or miniflare leave loopback, for this process and its children. */
export function keepWranglerOffline(): void {
  Object.assign(process.env, {
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_SEND_ERROR_REPORTS: "false",
    WRANGLER_HIDE_BANNER: "true",
    WRANGLER_NO_SKILLS_UPDATE_PROMPTS: "true",
    CLOUDFLARE_CF_FETCH_ENABLED: "false",
    X_LOCAL_EXPLORER: "false",
    X_LOCAL_OBSERVABILITY: "false",
  });
  // No variable stops the update check that follows an error, but a fresh cached answer does.
  const cache = join(tmpdir(), "update-check");
  mkdirSync(cache, { recursive: true });
  writeFileSync(join(cache, "wrangler-latest.json"), JSON.stringify({ latest: null, lastUpdate: Date.now() }));
}
