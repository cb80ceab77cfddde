import { html } from "hono/html";
import { directory } from "../../state/env.ts";
import { type DraftSummary, isOpen } from "../../state/stores/drafts/types.ts";
import { EVERY_SERVICE } from "../../state/stores/pauses.ts";
import type { PageContext } from "../context.ts";
import type { Html } from "../text.ts";
import { words } from "./words.ts";

/** Says that a pause holds back some of these drafts or steps, so that nobody takes "Approve and send" for sent. */
export async function pauseNotice(c: PageContext, drafts: DraftSummary[]): Promise<Html | false> {
  const { env, manifest } = c.env.gateway;
  const services = [...new Set(drafts.filter(isOpen).map(({ service }) => service))];
  if (services.length === 0) return false;
  const paused = (await directory(env).pauses.list()).map(({ service }) => service);
  const titles = services
    .filter((service) => paused.includes(service) || paused.includes(EVERY_SERVICE))
    .map((service) => manifest.services[service]?.title ?? service);
  return titles.length > 0 && html`<p class="notice warn">${words(c).paused(titles.join(", "))}</p>`;
}
