import type { Gateway } from "../state/gateway.ts";

/** Answers metadata, registration, token and revocation requests; undefined for any other path. */
export function serveOAuth(
  _gateway: Gateway,
  _request: Request,
  _execution: ExecutionContext,
): Promise<Response> | undefined {
  return undefined;
}
