import { Failure } from "../../base/failure.ts";
import { beginCall, type Session } from "../../call/context.ts";
import { type LinkTarget, storedStream } from "../../call/files/links.ts";
import { admit } from "../../call/pipeline.ts";
import { recordedCall } from "../../call/record/tool-call.ts";
import { holdsSecret, spellingsOf } from "../../call/reply/secrets.ts";
import { escapeAll } from "../../call/request/styles.ts";
import { ok } from "../../call/result.ts";
import { exchange } from "../../call/transport/exchange.ts";
import { userState } from "../../state/env.ts";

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
  session: Session,
  target: Exclude<LinkTarget, { upload: string }>,
): Promise<Response | Failure> {
  const { gateway, caller } = session;
  if ("stored" in target) {
    const info = await userState(gateway.env, caller.userId).files.info(target.stored);
    return info
      ? attachment(storedStream(gateway, caller.userId, target.stored), info.name, info.mediaType)
      : new Failure("conflict", "The file has expired.");
  }
  const context = beginCall(session);
  context.record.tool = "download";
  let response: Response | undefined;
  const ending = await recordedCall(context, async () => {
    const call = await admit(context, target.request, { tenantId: target.tenantId });
    const { reply, file, secrets } =
      call.route.effect === "read"
        ? await exchange(context, call, { fresh: true, stream: true })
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
