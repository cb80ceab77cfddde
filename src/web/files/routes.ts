import { Hono } from "hono";
import { loadCaller } from "../../auth/identity/people.ts";
import type { FailureType } from "../../base/failure.ts";
import { Failure } from "../../base/failure.ts";
import { openLink } from "../../call/files/links.ts";
import type { PageEnv } from "../context.ts";
import { explainFailure } from "../failure-text.ts";
import { reopenLink } from "../forms.ts";
import { renderMessage } from "../layout.ts";
import { download } from "./download.ts";
import { receiveUpload, renderUploadPage } from "./upload.ts";
import { words } from "./words.ts";

const FAILURE_STATUS: Partial<Record<FailureType, 403 | 429>> = {
  forbidden: 403,
  tenant_mismatch: 403,
  rate_limited: 429,
};

export const filePages = new Hono<PageEnv>().on(["GET", "POST", "PUT"], "/files/:user/:key", async (c) => {
  const { gateway } = c.env;
  const t = words(c);
  const link = await openLink(gateway, c.req.param("user"), c.req.param("key"));
  const caller = link && (await loadCaller(gateway, c.req.param("user"), link.connectionId));
  const server = link && gateway.manifest.servers[link.server];
  if (!link || !caller || !server) return renderMessage(c, 404, t.gone, t.askAgain);
  const sends = c.req.method === "POST" || c.req.method === "PUT";
  if ("upload" in link) return sends ? receiveUpload(c, caller, link.upload) : renderUploadPage(c, caller, link.upload);
  if (sends) return c.notFound();
  const answer = await download({ gateway, caller, server }, link);
  if (!(answer instanceof Failure)) return answer;
  return renderMessage(c, FAILURE_STATUS[answer.type] ?? 502, t.failed, explainFailure(c, answer), reopenLink(c));
});
