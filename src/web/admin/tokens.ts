import { Hono } from "hono";
import { z } from "zod";
import { SCOPES } from "../../auth/identity/caller.ts";
import { enrol, listUsers, rolesOf, serviceProfile } from "../../auth/identity/people.ts";
import { createAgentToken, revokeConnection } from "../../auth/oauth/connections.ts";
import { iso } from "../../base/time.ts";
import { duration } from "../../config/common.ts";
import { directory, userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { PageEnv } from "../context.ts";

const MAX_SECONDS = 3650 * 86_400;

function grantSchema({ manifest }: Gateway) {
  const oneOf = (kind: string, names: string[]) =>
    z
      .array(
        z.string().refine((name) => names.includes(name), `the deployed ${kind}s are: ${names.join(", ") || "none"}`),
      )
      .min(1)
      .optional();
  return z.strictObject({
    user: z.string().regex(/^[^\p{C}]{1,100}$/u, "give a name of up to 100 characters"),
    scopes: z.array(z.enum(SCOPES)).min(1).default(["mcp:read"]),
    roles: oneOf("role", Object.keys(manifest.config.roles)),
    servers: oneOf("server", Object.keys(manifest.servers)),
    tenant: z.string().min(1).max(200).optional(),
    apiScopes: z.array(z.string()).optional(),
    expires: duration.refine((seconds) => seconds > 0 && seconds <= MAX_SECONDS, "use at most 3650d").prefault("90d"),
  });
}

async function allTokens(gateway: Gateway) {
  const lists = (await listUsers(gateway)).map(async (user) => {
    const connections = await userState(gateway.env, user.userId).connections.list();
    return connections.filter(({ kind }) => kind === "token").map((connection) => ({ user, connection }));
  });
  return (await Promise.all(lists)).flat();
}

export const tokenRoutes = new Hono<PageEnv>()
  .post("/", async (c) => {
    const { gateway } = c.env;
    const parsed = grantSchema(gateway).safeParse(await c.req.json().catch(() => undefined));
    if (!parsed.success)
      return c.json(
        { message: parsed.error.issues.map(({ path, message }) => `${path[0] as string}: ${message}.`).join("\n") },
        400,
      );
    const { user, expires, ...grant } = parsed.data;
    const profile = serviceProfile(user);
    const admission = await directory(gateway.env).admissions.of(profile);
    if (admission.suspended)
      return c.json(
        { message: `${user} is suspended. "npx --no monban people restore service:${user}" lifts that.` },
        409,
      );
    const { userId } = await enrol(gateway, profile);
    const roleless = !grant.roles && rolesOf(gateway.manifest.config, profile, admission).length === 0;
    const { token, connection } = await createAgentToken(
      gateway,
      { userId, name: user },
      { ...grant, roleless, client: user, expiresAt: Date.now() + expires * 1000 },
    );
    return c.json({ token, id: connection.id, expiresAt: iso(connection.expiresAt) }, 201);
  })
  .get("/", async (c) => {
    const tokens = (await allTokens(c.env.gateway)).map(
      ({ user, connection: { kind: _, client, createdAt, expiresAt, usedAt, ...rest } }) => ({
        ...rest,
        user: user.name,
        label: client,
        createdAt: iso(createdAt),
        expiresAt: iso(expiresAt),
        lastUsedAt: iso(usedAt),
      }),
    );
    return c.json({ tokens });
  })
  .delete("/:id", async (c) => {
    const found = (await allTokens(c.env.gateway)).find(({ connection }) => connection.id === c.req.param("id"));
    if (!found)
      return c.json({ message: 'There is no such token. "npx --no monban token list" shows their ids.' }, 404);
    await revokeConnection(c.env.gateway, found.user, found.connection.id);
    return c.json({ revoked: found.connection.id });
  });
