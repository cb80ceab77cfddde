import { serveOAuth } from "./auth/oauth/endpoints.ts";
import { withoutFinalSlash } from "./auth/oauth/resources.ts";
import type { Manifest } from "./catalog/manifest.ts";
import { isSecure } from "./config/origins.ts";
import { sendBatch } from "./gateway/commit/batch.ts";
import { serveMcp } from "./mcp/endpoint.ts";
import { warmUp } from "./mcp/warm-up.ts";
import type { Env } from "./state/env.ts";
import { openGateway } from "./state/gateway.ts";
import { setBatchSender } from "./state/stores/outbox.ts";
import { pages } from "./web/app.ts";
import { HEALTH_PATH, reportHealth } from "./web/health.ts";
import { refusePlainHttp, refuseWithoutSecrets } from "./web/setup.ts";
import { discardBody } from "./web/unread-body.ts";

export { createScriptRunner } from "./scripts/runner.ts";
export { Directory } from "./state/objects/directory.ts";
export { UpstreamState } from "./state/objects/upstream.ts";
export { UserState } from "./state/objects/user.ts";

/** Behind a reverse proxy, everything after this sees the URL that the client used. */
function atPublicUrl(request: Request, publicUrl: string | undefined): Request {
  if (!publicUrl) return request;
  const { pathname, search } = new URL(request.url);
  const { origin, host } = new URL(publicUrl);
  const moved = new Request(`${origin}${pathname}${search}`, request);
  moved.headers.set("host", host);
  return moved;
}

/** The Worker for one compiled catalog. `monban build` writes the entry that calls this. */
export function createWorker(manifest: Manifest): ExportedHandler<Env> {
  setBatchSender((state, env, jobs, until) =>
    sendBatch((origin) => openGateway(manifest, env as Env, state, origin), jobs, until),
  );
  warmUp(manifest);
  const servers = new Map(Object.values(manifest.servers).map((server) => [server.path, server]));
  return {
    async fetch(incoming, env, execution) {
      const refusal = refuseWithoutSecrets(env);
      if (refusal) return refusal;
      const request = atPublicUrl(incoming, env.MONBAN_PUBLIC_URL);
      const url = new URL(request.url);
      if (url.pathname === HEALTH_PATH) return reportHealth();
      if (!isSecure(url)) return refusePlainHttp();
      const gateway = openGateway(manifest, env, execution, url.origin);
      const server = servers.get(withoutFinalSlash(url.pathname));
      const response = await (server
        ? serveMcp(gateway, request, server)
        : (serveOAuth(gateway, request, execution) ?? pages.fetch(request, { gateway }, execution)));
      if (response.status === 413) await discardBody(request);
      return response;
    },
  };
}
