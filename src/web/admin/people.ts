import { Hono } from "hono";
import { z } from "zod";
import { RefusedChange } from "../../auth/team/change.ts";
import { addLine, removeLine } from "../../auth/team/lines.ts";
import { findPeople } from "../../auth/team/overview.ts";
import { pause, resume } from "../../auth/team/pause.ts";
import { restore, suspend } from "../../auth/team/suspension.ts";
import { iso } from "../../base/time.ts";
import { directory } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { PageContext, PageEnv } from "../context.ts";
import { explainRefusal } from "../people/refusals.ts";

const lineChange = z.object({ line: z.string(), roles: z.array(z.string()).default([]) });
const personChange = z.object({ who: z.string() });
const pauseChange = z.object({ service: z.string().optional() });

function change<Body>(schema: z.ZodType<Body>, act: (gateway: Gateway, body: Body) => Promise<object>) {
  return async (c: PageContext) => {
    const parsed = schema.safeParse(await c.req.json().catch(() => undefined));
    if (!parsed.success) return c.json({ message: z.prettifyError(parsed.error) }, 400);
    try {
      return c.json(await act(c.env.gateway, parsed.data));
    } catch (error) {
      if (!(error instanceof RefusedChange)) throw error;
      return c.json({ message: explainRefusal("en", error.refusal) }, 400);
    }
  };
}

async function listPeople(c: PageContext) {
  const offset = Math.max(0, Number.parseInt(c.req.query("offset") ?? "", 10) || 0);
  const found = await findPeople(c.env.gateway, { offset });
  const people = found.people.map(({ userId, name, profile, roles, state, lastUsedAt }) => {
    return {
      id: userId,
      name,
      identity: `${profile.provider}:${profile.subject}`,
      roles,
      state,
      lastUsedAt: iso(lastUsedAt),
    };
  });
  return c.json({ people, total: found.total });
}

export const peopleRoutes = new Hono<PageEnv>()
  .get("/people", listPeople)
  .get("/people/lines", async (c) => c.json(await directory(c.env.gateway.env).admissions.all()))
  .post(
    "/people/add",
    change(lineChange, (gateway, { line, roles }) => addLine(gateway, line, roles)),
  )
  .post(
    "/people/remove",
    change(lineChange, (gateway, { line, roles }) => removeLine(gateway, line, roles)),
  )
  .post(
    "/people/suspend",
    change(personChange, (gateway, { who }) => suspend(gateway, who)),
  )
  .post(
    "/people/restore",
    change(personChange, (gateway, { who }) => restore(gateway, who)),
  )
  .post(
    "/pause",
    change(pauseChange, async (gateway, { service }) => ({ paused: await pause(gateway, service) })),
  )
  .post(
    "/resume",
    change(pauseChange, async (gateway, { service }) => ({ paused: await resume(gateway, service) })),
  );
