import { beginInvocation, type RequestContext } from "../../audit/invocation.ts";
import { runInvocation } from "../../audit/steps.ts";
import { Failure } from "../../base/failure.ts";
import type { DownloadTarget } from "../../call/files/links.ts";
import { escapeAll } from "../../catalog/parameter-styles.ts";
import { type Download, openDownload } from "../../gateway/download.ts";

/** Sends a file so that no browser runs it or shows it on the gateway's origin. */
function asAttachment({ body, name, mediaType }: Download): Response {
  const isInert = /^(application\/(pdf|zip)|image\/(png|jpeg|gif|webp))$/.test(mediaType);
  const headers = {
    "content-type": isInert ? mediaType : "application/octet-stream",
    "content-disposition": `attachment; filename*=UTF-8''${escapeAll(name)}`,
    "content-security-policy": "sandbox; default-src 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
  };
  return new Response(body, { headers });
}

/** A download is an invocation like a tool call: it counts against the rate limit, and leaves an audit record. */
export async function download(context: RequestContext, target: DownloadTarget): Promise<Response | Failure> {
  const step = beginInvocation(context);
  step.record.tool = "download";
  const result = await runInvocation(step, () => openDownload(step, target));
  return result instanceof Failure ? result : asAttachment(result);
}
