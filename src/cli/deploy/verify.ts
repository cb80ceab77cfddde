import { setTimeout as sleep } from "node:timers/promises";
import type { Compiled } from "../../compile/compile.ts";
import { isLoopback } from "../../config/origins.ts";
import type { RunningGateway } from "../admin.ts";
import { checkGateway } from "../doctor/report.ts";
import { checkReachable } from "../doctor/stages.ts";

/** A new address takes a moment to resolve and to get its certificate. */
const MAX_WAIT_MS = 30_000;
const RETRY_MS = 2000;

/** True when wrangler talks to an emulator of Cloudflare's API, whose addresses belong to nobody or to a stranger. */
export function isEmulatedCloudflare(): boolean {
  const api = URL.parse(process.env.CLOUDFLARE_API_BASE_URL ?? process.env.CF_API_BASE_URL ?? "");
  return api !== null && isLoopback(api);
}

async function waitUntilReachable(url: string): Promise<void> {
  const deadline = Date.now() + MAX_WAIT_MS;
  while (Date.now() < deadline && !(await checkReachable(url).catch(() => false))) await sleep(RETRY_MS);
}

/**
 * Runs `doctor --url` on a new deploy. A failure is reported but does not fail the command, because the deploy did
 * happen.
 */
export async function verifyDeploy(compiled: Compiled, gateway: RunningGateway): Promise<void> {
  const { servers } = compiled.manifest;
  const server = servers.default ?? Object.values(servers)[0];
  if (!server) return;
  console.log(`\nChecking ${gateway.origin}:`);
  await waitUntilReachable(`${gateway.origin}${server.path}`);
  if (await checkGateway(compiled, server, gateway, { remote: true })) return;
  console.log(
    `It is deployed, but not ready. Fix what failed, then run "npx --no monban doctor --url ${gateway.origin}".`,
  );
}
