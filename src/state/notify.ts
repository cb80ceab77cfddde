import { logError } from "../base/log.ts";
import type { Gateway } from "./gateway.ts";

/**
 * Someone else's text, for a notice. Chat services read `<`, `@` and `[` as links and mentions, so each becomes its
 * full-width look-alike.
 */
export const inertText = (text: string): string =>
  text
    .replace(/[<>@[\]&:*`]/g, (sign) => String.fromCharCode(sign.charCodeAt(0) + 0xfee0))
    .replace(/[\p{C}\s]+/gu, " ")
    .slice(0, 100)
    .toWellFormed();

/**
 * Has `text` posted to the `notify` webhook, if there is one. Of notices with the same `topic` that follow each other
 * closely, only the first is posted. It never throws, because a lost notice must not undo what it announces.
 */
export async function notify({ env, manifest: { config } }: Gateway, topic: string, text: string): Promise<void> {
  if (!config.notify) return;
  const notice = { text, urlVariable: config.notify.url.env, origins: config.origins };
  try {
    await env.UPSTREAMS.getByName("notices").notices.add(topic, notice);
  } catch (error) {
    logError(error);
  }
}
