import type { RequestContext } from "../audit/invocation.ts";
import { utf8 } from "../base/bytes.ts";
import { serviceLabel, shortGuide } from "../discovery/skill/guide.ts";
import { visibleServices } from "../policy/listing.ts";
import { mayRunScripts } from "../policy/scripts.ts";
import { missingRoleAdvice } from "../policy/usable.ts";

// Clients truncate longer instructions.
const MAX_BYTES = 2048;

/** A server's instructions: how to use its tools, the owner's configured text, and the services if they fit. */
export function instructionsFor(context: RequestContext): string {
  const { server, caller } = context;
  const services = visibleServices(context);
  if (services.length === 0) return missingRoleAdvice(context) ?? server.instructions ?? "";
  const approvals =
    caller.scopes.includes("mcp:write") &&
    services.some(({ kinds }) => Object.keys(kinds).some((kind) => kind.endsWith(" approve")));
  const essentials = [
    shortGuide({ ...server, scripts: mayRunScripts(context) }, approvals),
    server.instructions?.trim(),
  ]
    .filter(Boolean)
    .join("\n\n");
  const lists = [services.map(serviceLabel), services.map(({ name }) => name)];
  const texts = lists.map((list) => `${essentials}\n\nServices: ${list.join(", ")}.`);
  return texts.find((text) => utf8(text).length <= MAX_BYTES) ?? essentials;
}
