// Reads the JSON-RPC messages in the reply to one POST, which is either JSON or an event stream.
import { createParser } from "eventsource-parser";
import { isRecord, parseJson } from "../../base/json.ts";
import type { Reply } from "../decode/classify.ts";

export type Message = Record<string, unknown>;

export interface StreamOptions {
  /** The id of the request whose response is wanted. */
  id: string;
  maxBytes: number;
  /** Answers a request that the server makes meanwhile. Resolves to true if the request was refused. */
  answerRequest(request: Message): Promise<boolean>;
}

// A server that was refused something may never finish the call, so it gets only this long.
const WAIT_AFTER_REFUSAL_MS = 5000;

export function parseMessages(text: string): Message[] {
  try {
    // Protocol 2025-03-26 allowed several messages in one array.
    return [parseJson(text)].flat().filter(isRecord);
  } catch {
    return [];
  }
}

/** A server that could not read a request answers with an error that has no id. */
export const isResponseTo = (id: string, message: Message): boolean =>
  message.method === undefined && (message.id === id || (isRecord(message.error) && (message.id ?? null) === null));

/** Reads events until the response arrives, and then hangs up, since a server may leave the stream open. */
export async function readEventStream(
  body: ReadableStream<Uint8Array>,
  { id, maxBytes, answerRequest }: StreamOptions,
): Promise<{ response?: Message; incomplete?: Reply["incomplete"] }> {
  const reader = body.getReader();
  const hangUp = () => reader.cancel().catch(() => {});
  const decoder = new TextDecoder();
  const messages: Message[] = [];
  const parser = createParser({ onEvent: ({ data }) => messages.push(...parseMessages(data)) });
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    for (let size = 0; ; ) {
      const { value, done } = await reader.read();
      if (done) return { incomplete: "broken" };
      size += value.length;
      if (size > maxBytes) return { incomplete: "too_large" };
      parser.feed(decoder.decode(value, { stream: true }));
      for (const message of messages.splice(0)) {
        if (isResponseTo(id, message)) return { response: message };
        const isRequest = message.method !== undefined && message.id !== undefined;
        if (isRequest && (await answerRequest(message))) timer ??= setTimeout(hangUp, WAIT_AFTER_REFUSAL_MS);
      }
    }
  } catch {
    return { incomplete: "broken" };
  } finally {
    if (timer) clearTimeout(timer);
    await hangUp();
  }
}
