// Where a reused connection breaks, workerd itself repeats a PUT or DELETE whose body has a known length of zero. No
// header stops that, and neither does a fixed-length stream. It sends only a chunked or a non-empty body once.
import type { Call } from "../../policy/call.ts";
import type { Outgoing } from "./build.ts";

/** The statuses with which servers refuse a chunked body before they act: Fastify's is 415, and S3's is 501. */
const CHUNKED_REFUSALS = [411, 415, 501];

export const EMPTY_BODY_ADVICE =
  "The upstream may take this request only with no body at all. The gateway's owner can set `emptyBody: none`.";

export function isSentChunked({ route, settings }: Call, { method, body }: Outgoing): boolean {
  const isEmpty = body instanceof Blob ? body.size === 0 : !body;
  const isRepeatable = isEmpty && route.effect === "write" && (method === "PUT" || method === "DELETE");
  return isRepeatable && settings.emptyBody !== "none";
}

export const refusedChunkedBody = (call: Call, outgoing: Outgoing, status: number | undefined): boolean =>
  CHUNKED_REFUSALS.includes(status ?? 0) && isSentChunked(call, outgoing);

/** The request with `{}` as its body. Undefined where the upstream could store that as content, as a file or as text. */
export function withEmptyObject({ operation, settings }: Call, outgoing: Outgoing): Outgoing | undefined {
  if (settings.emptyBody === "chunked" || (operation.body && operation.body.kind !== "json")) return undefined;
  const headers = { ...outgoing.headers, "content-type": operation.body?.mediaType ?? "application/json" };
  return { ...outgoing, headers, body: "{}" };
}
