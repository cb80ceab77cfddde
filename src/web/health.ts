export const HEALTH_PATH = "/healthz";

/** For load balancers and container probes. It reads no storage and calls no upstream, so it is cheap to poll. */
export function reportHealth(): Response {
  return Response.json({ status: "ok" }, { headers: { "cache-control": "no-store" } });
}
