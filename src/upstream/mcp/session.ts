// Sessions, which servers from before protocol 2026-07-28 need before they take a call.
import { LRUCache } from "lru-cache";
import { Failure } from "../../base/failure.ts";
import { isRecord, textOf } from "../../base/json.ts";
import { VERSION } from "../../base/version.ts";
import type { Call } from "../../policy/call.ts";
import { type AttemptResult, noAnswer, pacedRequest } from "../attempt.ts";
import { classifyMissingResult } from "./classify.ts";
import { type Channel, type Posted, postMessage, postRequest } from "./post.ts";

export interface Session {
  /** The headers that each of its requests carries. */
  headers: Record<string, string>;
  /** The correlation id of the last invocation that saw the session alive. */
  seenAliveBy: string;
}

export const CLIENT_INFO = { name: "monban", version: VERSION };
const SESSION_HEADER = "mcp-session-id";
const VERSION_FORMAT = /^\d{4}-\d\d-\d\d$/;

const sessions = new LRUCache<string, Session>({ max: 1000 });

/** A server can keep state in a session, so none is shared between users, tenants or upstream accounts. */
const keyOf = ({ step, call, auth }: Channel) =>
  JSON.stringify([call.service.name, step.caller.userId, call.tenant?.id, auth.account]);

export function forgetSession(channel: Channel, session: Session): void {
  if (sessions.get(keyOf(channel)) === session) sessions.delete(keyOf(channel));
}

/** The protocol says 404. Many servers follow the SDK's examples instead, which answer 400. */
export function sessionHasEnded({ headers }: Session, { reply }: Posted): boolean {
  if (!headers[SESSION_HEADER]) return false;
  if (reply.status !== 400) return reply.status === 404;
  return /session|not initialized/i.test(new TextDecoder().decode(reply.bytes));
}

/** Sends one request of a session's set-up. It changes nothing, so it is judged as a read, even ahead of a write. */
function setUp(channel: Channel, request: () => Promise<Posted>, expectsResponse: boolean) {
  const { step, call, auth } = channel;
  const asRead: Call = { ...call, route: { ...call.route, effect: "read" } };
  return pacedRequest(step, call, async (): Promise<AttemptResult & Partial<Posted>> => {
    const posted = await request().catch((error) => noAnswer(asRead, error));
    if (posted instanceof Failure) return { classification: { failure: posted } };
    const isAccepted = posted.reply.status < 300 && !expectsResponse;
    const failed = isAccepted ? undefined : classifyMissingResult(asRead, posted, auth.secrets);
    return { ...posted, classification: failed ?? { outcome: "ok", warnings: [], hadSecret: false } };
  });
}

/**
 * A refused handshake says nothing about the call's arguments, so it is reported as an outage, which leaves an approved
 * draft open.
 */
function setUpFailure({ classification, reply }: AttemptResult): AttemptResult {
  if (!("failure" in classification) || !["upstream_rejected", "conflict"].includes(classification.failure.type))
    return { classification, reply };
  const message = `The MCP server refused to open a session, so the call was not sent. The gateway's owner should check its address, and run "npx --no monban update".`;
  return {
    classification: {
      ...classification,
      failure: new Failure("upstream_failure", message, classification.failure.details),
    },
    reply,
  };
}

async function openSession(channel: Channel, protocolVersion: string): Promise<Session | AttemptResult> {
  const params = { protocolVersion, capabilities: {}, clientInfo: CLIENT_INFO };
  const opened = await setUp(channel, () => postRequest(channel, { method: "initialize", params }, {}), true);
  if ("failure" in opened.classification) return setUpFailure(opened);

  const result = opened.response?.result;
  const agreed = textOf(isRecord(result) ? result.protocolVersion : undefined);
  const id = opened.reply?.headers.get(SESSION_HEADER);
  const headers = {
    "mcp-protocol-version": VERSION_FORMAT.test(agreed) ? agreed : protocolVersion,
    ...(id && { [SESSION_HEADER]: id }),
  };
  const notification = { method: "notifications/initialized" };
  const confirmed = await setUp(channel, () => postMessage(channel, notification, headers), false);
  if ("failure" in confirmed.classification) return setUpFailure(confirmed);

  const session = { headers, seenAliveBy: channel.step.invocation.correlationId };
  sessions.set(keyOf(channel), session);
  return session;
}

/** The caller's session, or the failure to open one. A write is sent only once, so its session is pinged first. */
export async function sessionFor(channel: Channel, protocolVersion: string): Promise<Session | AttemptResult> {
  const session = sessions.get(keyOf(channel));
  if (!session) return openSession(channel, protocolVersion);
  const { correlationId } = channel.step.invocation;
  const needsPing =
    channel.call.route.effect === "write" && session.headers[SESSION_HEADER] && session.seenAliveBy !== correlationId;
  if (!needsPing) return session;

  const pinged = await setUp(channel, () => postRequest(channel, { method: "ping" }, session.headers), false);
  if (!("failure" in pinged.classification)) return Object.assign(session, { seenAliveBy: correlationId });
  if (pinged.classification.failure.type === "rate_limited" || pinged.classification.refresh) return pinged;
  forgetSession(channel, session);
  return openSession(channel, protocolVersion);
}
