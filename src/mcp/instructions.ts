import { utf8 } from "../base/bytes.ts";
import { visibleServices } from "../call/access/authorize.ts";
import type { Session } from "../call/context.ts";
import { serviceLabel, wayOfWorking } from "../catalog/skill/guide.ts";

// Clients cut instructions here.
const MOST_BYTES = 2048;

/** The way of working, then the owner's own words, then the services as far as there is room. */
export function instructionsFor(session: Session): string {
  const { server, caller } = session;
  const services = visibleServices(session);
  if (services.length === 0) return server.instructions ?? "";
  const approvals =
    caller.scopes.includes("mcp:write") &&
    services.some(({ kinds }) => Object.keys(kinds).some((kind) => kind.endsWith(" approve")));
  const essentials = [wayOfWorking(server, approvals), server.instructions?.trim()].filter(Boolean).join("\n\n");
  const lists = [services.map(serviceLabel), services.map(({ name }) => name)];
  const texts = lists.map((list) => `${essentials}\n\nServices: ${list.join(", ")}.`);
  return texts.find((text) => utf8(text).length <= MOST_BYTES) ?? essentials;
}
