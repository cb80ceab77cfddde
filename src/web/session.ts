import { every } from "hono/combine";
import { createMiddleware } from "hono/factory";
import type { Person } from "../auth/identity/caller.ts";
import { loadPerson, OWNER_ID } from "../auth/identity/people.ts";
import { sha256 } from "../base/bytes.ts";
import type { PageContext, PageEnv } from "./context.ts";
import { clearCookie, readCookie, readSealed, writeSealed } from "./cookies.ts";
import { checkForm, formOf, refuseOutdatedForm, wasShownToViewer } from "./forms.ts";
import { offerFormAgain, refuseOtherPersonsForm, signInUrl } from "./stale-form.ts";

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

/** Identifies the viewer by the session cookie alone. A client's token never signs anyone in to a page. */
export const identifyViewer = createMiddleware<PageEnv>(async (c, next) => {
  const session = await readSealed<BrowserSession>(c, "session");
  if (session && session.key === (await keyMark(c, session.userId)))
    c.set("viewer", await loadPerson(c.env.gateway, session.userId, session.epoch));
  return next();
});

const checkViewer = createMiddleware<PageEnv>(async (c, next) => {
  const { viewer } = c.var;
  if (c.req.method !== "POST") return viewer ? next() : c.redirect(signInUrl(c), 303);
  if (!formOf(c).has("shown_to")) return refuseOutdatedForm(c);
  if (!viewer) return offerFormAgain(c);
  if (!wasShownToViewer(c)) return refuseOtherPersonsForm(c, viewer.name);
  // A notice that was never shown is about an earlier form, and would be read as the result of this one.
  if (readCookie(c, "notice")) clearCookie(c, "notice");
  return next();
});

/**
 * Lets only a signed-in person through, and sends anyone else to sign in and back. forms.ts describes what it does for
 * a POST. The form is checked before the viewer, because a form such as "Sign out" ends the session of its own repeat.
 */
export const requireViewer = every(identifyViewer, checkForm, checkViewer);

export function viewerOf(c: PageContext): Person {
  if (!c.var.viewer) throw new Error("A page that needs a viewer lacks requireViewer");
  return c.var.viewer;
}
