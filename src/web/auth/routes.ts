import { Hono } from "hono";
import { sign } from "hono/jwt";
import { sha256 } from "../../base/bytes.ts";
import type { PageEnv } from "../context.ts";

export const authPages = new Hono<PageEnv>().post("/admin/tokens", async (c) => {
  const { env } = c.env.gateway;
  if ((await sha256(c.req.header("authorization") ?? "")) !== (await sha256(`Bearer ${env.MONBAN_ADMIN_KEY}`)))
    return c.body(null, 401);
  return c.json({
    token: await sign({ ...(await c.req.json()), id: crypto.randomUUID() }, env.MONBAN_SECRET, "HS256"),
  });
});
