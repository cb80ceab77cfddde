import { own } from "../../base/json.ts";
import { fillPath } from "../../catalog/match.ts";
import { isUrl } from "../config/load.ts";
import { type Json, listOf, recordOf } from "./parse.ts";
import type { Bundle } from "./references.ts";
import { swaggerServers } from "./swagger.ts";

/** The first of `servers` as an absolute URL without a final slash, if it can be made one. */
export function serverUrl(bundle: Bundle, servers: unknown, values: Record<string, string>): string | undefined {
  const { url = "/", variables } = recordOf(listOf(servers)[0]);
  const filled = fillPath(String(url), (name) =>
    String(own(values, name) ?? recordOf(own(recordOf(variables), name)).default ?? `{${name}}`),
  );
  const resolved = filled.includes("{") ? null : URL.parse(filled, bundle.url);
  return resolved && isUrl(resolved.href) ? `${resolved.origin}${resolved.pathname}`.replace(/\/+$/, "") : undefined;
}

export const documentServers = (root: Json): unknown => (root.swagger ? swaggerServers(root) : root.servers);
