import { createMiddleware } from "hono/factory";
import { html } from "hono/html";
import type { Person } from "../auth/caller.ts";
import type { PageContext, PageEnv } from "./context.ts";
import type { Html } from "./text.ts";

/**
 * Lets only a signed-in person through, and checks the CSRF token of whatever they post. Anyone else is sent to
 * sign in and back, by default through the upstream of the server named in `?server=`.
 */
export const requireViewer = createMiddleware<PageEnv & { Variables: { viewer: Person } }>(async (c) =>
  c.text("Sign in.", 401),
);

/** The hidden field that every form behind `requireViewer` carries. */
export function csrfField(_c: PageContext): Html {
  return html``;
}
