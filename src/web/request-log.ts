import { createMiddleware } from "hono/factory";
import { routePath } from "hono/route";
import { log } from "../base/log.ts";
import type { PageEnv } from "./context.ts";

/** Logs each request by its route template, because a page's own address can hold a code or a link's key. */
export const logRequest = createMiddleware<PageEnv>(async (c, next) => {
  const startedAt = Date.now();
  await next();
  if (!c.env.gateway.manifest.config.telemetry.log) return;
  const route = `${c.req.method} ${routePath(c, -1)}`;
  log({ event: "page_request", route, user: c.var.viewer?.userId, status: c.res.status, ms: Date.now() - startedAt });
});
