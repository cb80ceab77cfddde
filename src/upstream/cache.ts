import type { Step } from "../audit/invocation.ts";
import type { UpstreamAuth } from "../auth/credentials/upstream-auth.ts";
import { sha256 } from "../base/bytes.ts";
import { evaluateOrNull, isTruthy } from "../base/expression.ts";
import { logError } from "../base/log.ts";
import { isPagingHeader } from "../catalog/paging-names.ts";
import type { Call } from "../policy/call.ts";
import { userState } from "../state/env.ts";
import type { ExpiringReply } from "../state/stores/replies.ts";
import type { Answer } from "./answer.ts";
import { interpret, type Reply } from "./decode/classify.ts";
import { shownHeaderNames } from "./decode/headers.ts";
import { ReplyHeaders } from "./decode/reply-headers.ts";
import { redact } from "./decode/secrets.ts";
import type { Outgoing } from "./http/build.ts";
import { callerHeaderValue } from "./http/caller-header.ts";

const CACHED_HEADERS = ["content-type", "content-disposition"];

/** How many seconds this read's reply may be cached. */
export function cacheSeconds({ settings: { cache }, route, input }: Call): number {
  if (!cache || route.effect !== "read") return 0;
  if (typeof cache === "number") return cache;
  const today = (timeZone = "UTC") => new Date().toLocaleDateString("sv", { timeZone });
  return (
    cache.find(({ when, timeZone }) => !when || isTruthy(evaluateOrNull(when, input, { today: today(timeZone) })))
      ?.for ?? 0
  );
}

const repliesOf = ({ gateway, caller }: Step) => userState(gateway.env, caller.userId).replies;

/** Empties the user's cache for a service whose data may have changed. */
export async function forgetReplies(step: Step, { service }: Call): Promise<void> {
  const drop = async () => repliesOf(step).drop(service.name);
  // A service without a cache can still have the pieces of a cut reply there, but failing to delete those must not stop a write.
  await (service.caches ? drop() : drop().catch(logError));
}

/** Answers a read from the user's own cache, or fetches and caches it. If the cache fails, the read goes upstream. */
export async function throughCache(
  step: Step,
  call: Call,
  outgoing: Outgoing,
  auth: UpstreamAuth,
  fetchReply: () => Promise<Answer>,
): Promise<Answer> {
  const { service, tenant, settings } = call;
  const caller = settings.callerHeader && [settings.callerHeader, callerHeaderValue(step.caller)];
  const key = await sha256(
    JSON.stringify([service.name, auth.account, tenant?.id, outgoing, settings.headers, settings.cache, caller]),
  );
  const claim = async () => repliesOf(step).claim(service.name, key, step.invocation.deadline);
  const found = await claim().catch(logError);
  if (found && "head" in found) {
    const { headers, ...head } = JSON.parse(found.head) as Omit<Reply, "headers" | "bytes"> & {
      headers: [string, string][];
    };
    const reply = { ...head, headers: new ReplyHeaders(headers), bytes: found.bytes as Uint8Array };
    const classification = interpret(call, reply, auth.secrets);
    if (!("failure" in classification)) return { ...classification, reply, secrets: auth.secrets, cached: true };
  }
  if (!found || "head" in found) return fetchReply();
  const finishFetch = async (reply?: ExpiringReply) => repliesOf(step).finishFetch(key, found.ticket, reply);
  const answer = await fetchReply().catch(async (error) => {
    await finishFetch().catch(logError);
    throw error;
  });
  const { status, url, retrievedAt, headers, bytes, incomplete } = answer.reply;
  const pagingHeaders = Array.from(headers, ([name]) => name).filter(isPagingHeader);
  const cachedHeaders = [...new Set([...CACHED_HEADERS, ...shownHeaderNames(call), ...pagingHeaders])].flatMap(
    (name) => (headers.has(name) ? [[name, redact(headers.get(name) ?? "", answer.secrets)]] : []),
  );
  const stored = {
    head: JSON.stringify({ status, url, retrievedAt, headers: cachedHeaders }),
    // Copy the bytes, because passing a view to a Durable Object would send its whole buffer.
    bytes: bytes.slice(),
    expiresAt: Date.now() + cacheSeconds(call) * 1000,
  };
  // An MCP tool's content blocks, and what the gateway says about its call, are not part of `bytes`.
  const hasMore = call.operation.mcp && (answer.blocks || answer.largeFiles || answer.omitted || answer.warnings[0]);
  await finishFetch(incomplete || status === 202 || answer.hadSecret || hasMore ? undefined : stored).catch(logError);
  return answer;
}
