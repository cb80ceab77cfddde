// Streamable HTTP: each message is one POST, sent like any other upstream request.
import { requestsLeft, type Step } from "../../audit/invocation.ts";
import type { AdmittedCall } from "../../policy/call.ts";
import { type Attempt, timeoutMs } from "../attempt.ts";
import type { Reply } from "../decode/classify.ts";
import { mediaTypeOf } from "../decode/reply-headers.ts";
import { readBody } from "../http/read-body.ts";
import { type Sending, send } from "../http/send.ts";
import { isResponseTo, type Message, parseMessages, readEventStream } from "./messages.ts";

/** What every POST of one attempt shares. */
export interface Channel extends Pick<Attempt, "outgoing" | "auth"> {
  step: Step;
  call: AdmittedCall;
}

export interface Posted {
  reply: Reply;
  /** The JSON-RPC response, if one arrived. */
  response?: Message;
  /** The server asked for sampling or input meanwhile, and was refused. */
  refusedInput: boolean;
}

type HeaderTable = Record<string, string>;

export const METHOD_NOT_FOUND = -32601;
const MAX_SERVER_REQUESTS = 5;
const REFUSAL = {
  code: METHOD_NOT_FOUND,
  message: "The monban gateway does not pass on requests for sampling, input or roots.",
};

function post({ step, call, outgoing, auth }: Channel, message: Message, headers: HeaderTable, read: Sending["read"]) {
  const json = { accept: "application/json, text/event-stream", "content-type": "application/json" };
  const request = {
    method: "POST",
    url: call.service.baseUrl,
    headers: { ...outgoing.headers, ...json, ...headers },
    body: JSON.stringify({ jsonrpc: "2.0", ...message }),
  };
  return send(step, call, { outgoing: request, auth, timeoutMs: timeoutMs(step, call), read });
}

/** Sends a notification or a response. Throws only if no status arrived. */
export async function postMessage(channel: Channel, message: Message, headers: HeaderTable): Promise<Posted> {
  const reply = await post(channel, message, headers, async (response) => {
    if (!response.ok) return readBody(response, channel.step.gateway.manifest.config.limits.replyBytes);
    await response.body?.cancel();
    return { bytes: new Uint8Array() };
  });
  return { reply, refusedInput: false };
}

/** Sends a request and waits for its response. Throws only if no status arrived. */
export async function postRequest(channel: Channel, request: Message, headers: HeaderTable): Promise<Posted> {
  const maxBytes = channel.step.gateway.manifest.config.limits.replyBytes;
  // Several calls can use one session at once, and their ids must differ.
  const id = crypto.randomUUID();
  let response: Message | undefined;
  let refusedInput = false;
  let answered = 0;

  // These answers skip the pacing queue, where they would wait for the very request that is waiting for them.
  async function answerRequest({ id, method }: Message): Promise<boolean> {
    const isRefused = method !== "ping";
    refusedInput ||= isRefused;
    const answer = isRefused ? { id, error: REFUSAL } : { id, result: {} };
    if (answered++ < MAX_SERVER_REQUESTS && requestsLeft(channel.step) > 0)
      await postMessage(channel, answer, headers).catch(() => {});
    return isRefused;
  }

  const reply = await post(channel, { id, ...request }, headers, async (received) => {
    if (received.body && mediaTypeOf(received.headers) === "text/event-stream") {
      const stream = await readEventStream(received.body, { id, maxBytes, answerRequest });
      response = stream.response;
      return { bytes: new Uint8Array(), incomplete: stream.incomplete };
    }
    const body = await readBody(received, maxBytes);
    if (!body.incomplete)
      response = parseMessages(new TextDecoder().decode(body.bytes)).find((message) => isResponseTo(id, message));
    return body;
  });
  return { reply, response, refusedInput };
}
