import { every } from "hono/combine";
import { createMiddleware } from "hono/factory";
import type { Person } from "../auth/identity/caller.ts";
import { loadPerson, OWNER_ID } from "../auth/identity/people.ts";
import { sha256 } from "../base/bytes.ts";
import type { PageContext, PageEnv } from "./context.ts";
import { readSealed, writeSealed } from "./cookies.ts";
import { checkForm } from "./forms.ts";

interface BrowserSession {
  userId: string;
  epoch: string;
  /** Ties the owner's session to the admin key, so that changing the key ends it. */
  key?: string;
}

const keyMark = async (c: PageContext, userId: string) =>
  userId === OWNER_ID ? (await sha256(c.env.gateway.env.MONBAN_ADMIN_KEY)).slice(0, 16) : undefined;

export async function startSession(c: PageContext, { userId, epoch }: BrowserSession): Promise<void> {
  await writeSealed(
    c,
    "session",
    { userId, epoch, key: await keyMark(c, userId) },
    c.env.gateway.manifest.config.signIn.session,
  );
}

/** Only this cookie says who is at a page. No client's token does. */
export const identifyViewer = createMiddleware<PageEnv>(async (c, next) => {
  const session = await readSealed<BrowserSession>(c, "session");
  if (session && session.key === (await keyMark(c, session.userId)))
    c.set("viewer", await loadPerson(c.env.gateway, session.userId, session.epoch));
  return next();
});

const signInFirst = createMiddleware<PageEnv>(async (c, next) => {
  if (c.var.viewer) return next();
  const { pathname, search } = new URL(c.req.url);
  return c.redirect(`/sign-in?${new URLSearchParams({ to: `${pathname}${search}` })}`, 303);
});

/** Lets only a signed-in person through, and checks whatever they post. Anyone else is sent to sign in and back. */
export const requireViewer = every(identifyViewer, signInFirst, checkForm);

export function viewerOf(c: PageContext): Person {
  if (!c.var.viewer) throw new Error("A page that needs a viewer lacks requireViewer");
  return c.var.viewer;
}
