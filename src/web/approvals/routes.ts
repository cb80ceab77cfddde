import { Hono } from "hono";
import { openDraft } from "../../approvals/review.ts";
import type { PageContext, PageEnv } from "../context.ts";
import { renderMessage } from "../layout.ts";
import { requireViewer, viewerOf } from "../session.ts";
import { decideOne, decideTicked } from "./decide.ts";
import { renderInbox } from "./inbox.ts";
import { renderDraft } from "./page.ts";
import { words } from "./words.ts";

async function draftPage(c: PageContext): Promise<Response> {
  const found = await openDraft(c.env.gateway, viewerOf(c), c.req.param("author") ?? "", c.req.param("id") ?? "");
  if (!found) return renderMessage(c, 404, words(c).missing, words(c).notYours);
  return c.req.method === "POST" ? decideOne(c, found) : renderDraft(c, found);
}

export const approvalPages = new Hono<PageEnv>()
  .get("/approvals", requireViewer, renderInbox)
  .post("/approvals", requireViewer, decideTicked)
  .on(["GET", "POST"], "/approvals/:author/:id", requireViewer, draftPage);
