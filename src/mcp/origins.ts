import { localhostAllowedOrigins } from "@modelcontextprotocol/server";
import type { Gateway } from "../state/gateway.ts";

const HOSTED_CLIENTS = ["https://claude.ai", "https://claude.com", "https://chatgpt.com", "https://chat.openai.com"];
const LOCAL_HOSTNAMES = localhostAllowedOrigins();

/** MCP requires a server to check `Origin`, so that a page on some other site cannot call it from a browser. */
export const isAdmittedOrigin = (gateway: Gateway, origin: string): boolean =>
  HOSTED_CLIENTS.includes(origin) ||
  origin === gateway.origin ||
  gateway.manifest.config.clients.origins.includes(origin) ||
  LOCAL_HOSTNAMES.includes(URL.parse(origin)?.hostname ?? "");

/** Lets a client in a browser read a reply, and the challenge that tells it where to sign in. */
export function allowBrowsers(response: Response): Response {
  response.headers.set("access-control-allow-origin", "*");
  response.headers.set("access-control-expose-headers", "WWW-Authenticate");
  return response;
}
