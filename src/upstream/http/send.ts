import { requestsLeft, type Step } from "../../audit/invocation.ts";
import { traceUpstreamRequest } from "../../audit/upstream-request.ts";
import type { UpstreamAuth } from "../../auth/credentials/upstream-auth.ts";
import { decodeEscapes } from "../../catalog/match.ts";
import { escapeAll } from "../../catalog/parameter-styles.ts";
import type { AdmittedCall, Call } from "../../policy/call.ts";
import { USER_AGENT } from "../../state/provider.ts";
import type { Reply } from "../decode/classify.ts";
import { isFileType } from "../decode/decode.ts";
import { isAttachment } from "../decode/headers.ts";
import { mediaTypeOf, ReplyHeaders } from "../decode/reply-headers.ts";
import type { Outgoing } from "./build.ts";
import { callerHeaderValue } from "./caller-header.ts";
import { isSentChunked } from "./empty-body.ts";
import { readBody } from "./read-body.ts";
import { redirectTarget } from "./redirects.ts";

export interface Sending {
  outgoing: Outgoing;
  auth: UpstreamAuth;
  timeoutMs: number;
  /** Leave a file's body unread, for the caller to pass on. */
  stream?: boolean;
  /** Reads the body, for a protocol whose reply can end before its stream does. */
  read?(response: Response): Promise<Pick<Reply, "bytes" | "incomplete">>;
}

const MAX_REDIRECTS = 3;

function withCredential(url: string, { query }: UpstreamAuth): string {
  if (!query) return url;
  const [base, search = ""] = url.split(/\?(.*)/s);
  const own = Object.entries(query).map(([name, value]) => [escapeAll(name), escapeAll(value)]);
  const others = search
    .split("&")
    .filter((pair) => pair && !own.some(([name]) => pair.toLowerCase().startsWith(`${name?.toLowerCase()}=`)));
  return `${base}?${[...others, ...own.map((pair) => pair.join("="))].join("&")}`;
}

function headersFor(
  { gateway, caller }: Step,
  { settings, service, tenant }: Call,
  { outgoing, auth }: Sending,
): Record<string, string> {
  const headers: Record<string, string> = { "user-agent": USER_AGENT, ...outgoing.headers };
  for (const [name, value] of Object.entries(settings.headers ?? {})) headers[name.toLowerCase()] = String(value);
  const tenantHeader = gateway.manifest.config.tenants[service.tenancy ?? ""]?.header;
  if (tenant && tenantHeader) headers[tenantHeader.toLowerCase()] = String(tenant.id);
  if (settings.callerHeader) headers[settings.callerHeader.toLowerCase()] = callerHeaderValue(caller);
  const cookies = Object.entries(auth.cookies ?? {}).map((pair) => pair.join("="));
  if (cookies.length > 0) headers.cookie = [...cookies, ...(headers.cookie ? [headers.cookie] : [])].join("; ");
  return Object.assign(headers, auth.headers);
}

/** Sends one request and reads its whole reply. Throws only if no status arrived. */
export async function send(step: Step, call: AdmittedCall, sending: Sending): Promise<Reply> {
  const { outgoing, auth, timeoutMs, stream } = sending;
  const { limits } = step.gateway.manifest.config;
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), timeoutMs);
  const own = headersFor(step, call, sending);
  const request = (url: string, method: string, headers: Record<string, string>, body?: BodyInit) =>
    traceUpstreamRequest(step, call, (tracing) =>
      fetch(url, {
        method,
        body,
        headers: headers === own ? { ...own, ...tracing } : headers,
        redirect: "manual",
        signal: abort.signal,
      }),
    );
  try {
    const body = isSentChunked(call, outgoing)
      ? new ReadableStream({ start: (empty) => empty.close() })
      : outgoing.body;
    let response = await request(withCredential(outgoing.url, auth), outgoing.method, own, body);
    let [at, leftOrigin] = [outgoing.url, false];
    for (let hop = 0; hop < MAX_REDIRECTS && response.status >= 300 && requestsLeft(step) > 0; hop++) {
      const home = new URL(outgoing.url).origin;
      const url = redirectTarget(step, call, response, at, home);
      // Another origin could echo a key that the upstream copied into the address.
      if (!url || (url.origin !== home && auth.secrets.some((secret) => decodeEscapes(url.href).includes(secret))))
        break;
      await response.body?.cancel();
      // After a cross-origin redirect, never send credentials again.
      leftOrigin ||= url.origin !== home;
      at = url.href;
      response = await (leftOrigin
        ? request(at, "GET", { "user-agent": USER_AGENT, accept: own.accept ?? "*/*" })
        : request(withCredential(at, auth), "GET", own));
    }
    const headers = new ReplyHeaders(response.headers);
    const head = { status: response.status, headers, url: outgoing.url, retrievedAt: new Date().toISOString() };
    if (sending.read) return { ...head, ...(await sending.read(response)) };
    const isRead = response.ok && call.route.effect === "read";
    const file = isRead && isFileType(mediaTypeOf(headers));
    if (stream && response.body && (file || (isRead && isAttachment(headers))))
      return { ...head, bytes: new Uint8Array(), stream: response.body };
    return { ...head, ...(await readBody(response, file ? limits.inlineFileBytes : limits.replyBytes, headers)) };
  } finally {
    clearTimeout(timer);
  }
}
