import { beginCall, type RequestContext } from "../../audit/invocation.ts";
import { recordedCall } from "../../audit/steps.ts";
import { Failure } from "../../base/failure.ts";
import { type LinkTarget, storedStream } from "../../call/files/links.ts";
import { escapeAll } from "../../catalog/parameter-styles.ts";
import { admit } from "../../gateway/execute.ts";
import { ok } from "../../mcp/result/envelope.ts";
import { userState } from "../../state/env.ts";
import { holdsSecret, spellingsOf } from "../../upstream/decode/secrets.ts";
import { exchange } from "../../upstream/exchange.ts";

/** No browser runs it or shows it on the gateway's origin. */
function attachment(body: ReadableStream<Uint8Array>, name: string, mediaType: string): Response {
  const inert = /^(application\/(pdf|zip)|image\/(png|jpeg|gif|webp))$/.test(mediaType);
  const headers = {
    "content-type": inert ? mediaType : "application/octet-stream",
    "content-disposition": `attachment; filename*=UTF-8''${escapeAll(name)}`,
    "content-security-policy": "sandbox; default-src 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
  };
  return new Response(body, { headers });
}

/** Holds back the end of each chunk, so that the download breaks off before any part of a secret has left. */
function withoutSecrets(secrets: string[]): TransformStream<Uint8Array, Uint8Array> {
  const overlap = spellingsOf(secrets)[0]?.length ?? 0;
  let held: Uint8Array = new Uint8Array();
  return new TransformStream({
    async transform(chunk, controller) {
      const bytes = await new Blob([held, chunk]).bytes();
      if (holdsSecret(bytes, secrets)) return controller.error(new Error("A download held a credential"));
      const end = Math.max(0, bytes.length - overlap);
      held = bytes.slice(end);
      controller.enqueue(bytes.subarray(0, end));
    },
    flush: (controller) => controller.enqueue(held),
  });
}

/** The read is made again, through the gate and on the record, with the rights that its caller has now. */
export async function download(
  context: RequestContext,
  target: Exclude<LinkTarget, { upload: string }>,
): Promise<Response | Failure> {
  const { gateway, caller } = context;
  if ("stored" in target) {
    const info = await userState(gateway.env, caller.userId).files.info(target.stored);
    return info
      ? attachment(storedStream(gateway, caller.userId, target.stored), info.name, info.mediaType)
      : new Failure("conflict", "The file has expired.");
  }
  const step = beginCall(context);
  step.record.tool = "download";
  let response: Response | undefined;
  const ending = await recordedCall(step, async () => {
    const call = await admit(step, target.request, { tenantId: target.tenantId });
    const { reply, file, secrets } =
      call.route.effect === "read"
        ? await exchange(step, call, { fresh: true, stream: true })
        : ({} as Partial<Awaited<ReturnType<typeof exchange>>>);
    if (!reply?.stream || !file || !secrets)
      throw new Failure("conflict", "The upstream no longer answers this with a file.");
    response = attachment(
      secrets.length > 0 ? reply.stream.pipeThrough(withoutSecrets(secrets)) : reply.stream,
      target.name,
      file.mediaType,
    );
    return ok(undefined);
  });
  return response ?? (ending as Failure);
}
