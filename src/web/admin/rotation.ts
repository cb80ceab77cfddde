import { Hono } from "hono";
import { createMiddleware } from "hono/factory";
import { scriptRunner } from "../../scripts/runner.ts";
import { userState } from "../../state/env.ts";
import { secretId } from "../../state/sealing.ts";
import type { PageContext, PageEnv } from "../context.ts";

function refuseOtherSecret(c: PageContext, what: string) {
  const message = `${what} runs with another MONBAN_SECRET than the rest. After a change, Cloudflare can take five minutes to restart everything. Keep MONBAN_SECRET_PREVIOUS, and run this again.`;
  return c.json({ message }, 409);
}

/** `rotate` names the secret that it began with, since its requests can reach different versions of the Worker. */
const requireSameSecret = createMiddleware<PageEnv>(async (c, next) => {
  const expected = c.req.query("secretId");
  const isSame = expected === undefined || expected === (await secretId(c.env.gateway.env));
  return isSame ? next() : refuseOtherSecret(c, "One instance of the Worker");
});

/** Every kind of value that is stored sealed has its step here. An object acts only if it has the Worker's secret. */
export const rotationRoutes = new Hono<PageEnv>()
  .post("/users/:user/reseal", requireSameSecret, async (c) => {
    const { env } = c.env.gateway;
    const [userId, id] = [c.req.param("user"), await secretId(env)];
    const links = await userState(env, userId).reseal(id);
    if (!links) return refuseOtherSecret(c, `The object of the user ${userId}`);
    const scriptOutcomes = env.SCRIPTS ? await scriptRunner(env, userId).reseal(id) : 0;
    if (scriptOutcomes === undefined) return refuseOtherSecret(c, `The script runner of the user ${userId}`);
    return c.json({ resealed: links.resealed, unreadable: links.unreadable, scriptOutcomes });
  })
  .post("/credentials/reseal", requireSameSecret, async (c) => {
    const { env, manifest } = c.env.gateway;
    const id = await secretId(env);
    let discarded = 0;
    for (const [name, { type }] of Object.entries(manifest.config.credentials)) {
      if (type !== "clientCredentials") continue;
      const hadToken = await env.UPSTREAMS.getByName(`credential ${name}`).discardClientToken(id);
      if (hadToken === undefined) return refuseOtherSecret(c, `The object of the credential ${name}`);
      if (hadToken) discarded++;
    }
    return c.json({ discarded });
  });
