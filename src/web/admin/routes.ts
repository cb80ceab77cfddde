import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { createMiddleware } from "hono/factory";
import { listUsers, USER_ID } from "../../auth/identity/people.ts";
import { checkAdminKey } from "../../auth/limits.ts";
import { VERSION } from "../../base/version.ts";
import { secretNames } from "../../config/common.ts";
import { userState } from "../../state/env.ts";
import { secretId } from "../../state/sealing.ts";
import { readSecret } from "../../state/secrets.ts";
import { filterFrom } from "../activity/filter.ts";
import type { PageEnv } from "../context.ts";
import { peopleRoutes } from "./people.ts";
import { rotationRoutes } from "./rotation.ts";
import { tokenRoutes } from "./tokens.ts";

const AUDIT_PAGE = 2000;

const requireAdmin = createMiddleware<PageEnv>(async (c, next) => {
  c.header("cache-control", "no-store");
  c.header("x-monban-version", VERSION);
  const verdict = await checkAdminKey(
    c.env.gateway,
    c.req.raw,
    c.req.header("authorization")?.replace(/^bearer /i, "") ?? "",
  );
  if (verdict === true) return next();
  if (verdict === false) return c.json({ message: "MONBAN_ADMIN_KEY is not this gateway's admin key." }, 401);
  c.header("retry-after", String(verdict.retryAfter));
  return c.json({ message: `Too many wrong admin keys came from this address. Wait ${verdict.retryAfter} s.` }, 429);
});

/** What the command line asks of a running gateway. Each request touches few objects, to stay within one Worker's limits. */
export const adminRoutes = new Hono<PageEnv>()
  .use(bodyLimit({ maxSize: 64_000 }), requireAdmin)
  .route("/tokens", tokenRoutes)
  .route("/", peopleRoutes)
  .get("/status", async (c) => {
    const { env, manifest } = c.env.gateway;
    const missingSecrets = secretNames(manifest.config).filter((name) => !readSecret(env, name));
    const previousSecret = readSecret(env, "MONBAN_SECRET_PREVIOUS");
    return c.json({
      version: VERSION,
      timeZone: manifest.config.timeZone,
      auditRetention: manifest.config.audit.retention,
      missingSecrets,
      rotating: previousSecret !== undefined,
      secretId: await secretId(env),
      secretChanged: previousSecret !== undefined && previousSecret !== env.MONBAN_SECRET,
    });
  })
  .get("/users", async (c) => c.json({ users: await listUsers(c.env.gateway) }))
  .use("/users/:user/*", async (c, next) =>
    USER_ID.test(c.req.param("user")) ? next() : c.json({ message: "There is no such user." }, 404),
  )
  .get("/users/:user/audit", async (c) => {
    const filter = filterFrom(c.req.query());
    if (!filter)
      return c.json({ message: "A time cannot be read. Write it as 2026-04-01 or 2026-04-01T09:00+09:00." }, 400);
    return c.json(await userState(c.env.gateway.env, c.req.param("user")).audit.list(filter, AUDIT_PAGE));
  })
  .route("/", rotationRoutes);
