import type { Attachment } from "../../auth/credentials.ts";
import { sha256 } from "../../base/bytes.ts";
import { holds, probe } from "../../base/expression.ts";
import { logError } from "../../base/log.ts";
import { userState } from "../../state/env.ts";
import type { Call } from "../call.ts";
import type { CallContext } from "../context.ts";
import { interpret, type Reply } from "../reply/interpret.ts";
import { redact } from "../reply/secrets.ts";
import type { Outgoing } from "../request/build.ts";
import type { Answer } from "./exchange.ts";

const KEPT_HEADERS = ["content-type", "content-disposition", "link", "x-total-count"];

/** How many seconds this read's reply may be kept. */
export function lifetimeOf({ settings: { cache }, route, input }: Call): number {
  if (!cache || route.effect !== "read") return 0;
  if (typeof cache === "number") return cache;
  const today = (timeZone = "UTC") => new Date().toLocaleDateString("sv", { timeZone });
  return cache.find(({ when, timeZone }) => !when || holds(probe(when, input, { today: today(timeZone) })))?.for ?? 0;
}

const repliesOf = ({ gateway, caller }: CallContext) => userState(gateway.env, caller.userId).replies;

export async function forgetReplies(context: CallContext, { service }: Call): Promise<void> {
  if (service.caches) await repliesOf(context).drop(service.name);
}

/** The cache is the user's own, so no reply crosses users. A cache that fails costs only a request. */
export async function throughCache(
  context: CallContext,
  call: Call,
  outgoing: Outgoing,
  attachment: Attachment,
  fetchIt: () => Promise<Answer>,
): Promise<Answer> {
  const { service, tenant, settings } = call;
  const key = await sha256(
    JSON.stringify([service.name, attachment.account, tenant?.id, outgoing, settings.headers, settings.cache]),
  );
  const claim = async () => repliesOf(context).claim(service.name, key, context.deadline);
  const found = await claim().catch(logError);
  if (found && "head" in found) {
    const { headers, ...head } = JSON.parse(found.head) as Omit<Reply, "headers" | "bytes"> & {
      headers: [string, string][];
    };
    const reply = { ...head, headers: new Headers(headers), bytes: found.bytes as Uint8Array };
    const verdict = interpret(call, reply, attachment.secrets);
    if (!("failure" in verdict)) return { ...verdict, reply, secrets: attachment.secrets };
  }
  if (!found || "head" in found) return fetchIt();
  const settle = async (reply?: { head: string; bytes: Uint8Array; expiresAt: number }) =>
    repliesOf(context).settle(key, found.ticket, reply);
  const answer = await fetchIt().catch(async (error) => {
    await settle().catch(logError);
    throw error;
  });
  const { status, url, retrievedAt, headers, bytes, incomplete } = answer.reply;
  const kept = KEPT_HEADERS.flatMap((name) =>
    headers.has(name) ? [[name, redact(headers.get(name) ?? "", answer.secrets)]] : [],
  );
  const stored = {
    head: JSON.stringify({ status, url, retrievedAt, headers: kept }),
    // A view would take its whole buffer along.
    bytes: bytes.slice(),
    expiresAt: Date.now() + lifetimeOf(call) * 1000,
  };
  await settle(incomplete || answer.hadSecret ? undefined : stored).catch(logError);
  return answer;
}
