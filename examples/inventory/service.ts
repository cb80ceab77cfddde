import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { inventoryApi } from "./api.ts";
import { seedTenants } from "./data.ts";
import { oauthServer } from "./oauth.ts";

/** Where openapi.yaml and monban.yaml expect the demo. */
export const USUAL_ORIGIN = "http://127.0.0.1:8790";

/** Starts the demo on loopback with fresh data. Port 0 takes any free one. */
export async function startInventory({ port = 0, accessTokenSeconds = 3600 } = {}) {
  const server = createServer({ keepAliveTimeout: 120_000 });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const tenants = seedTenants();
  const oauth = oauthServer(origin, accessTokenSeconds);
  const document = readFileSync(new URL("openapi.yaml", import.meta.url), "utf8").replaceAll(USUAL_ORIGIN, origin);
  const app = new Hono()
    .get("/openapi.yaml", (c) => c.body(document, 200, { "content-type": "application/yaml" }))
    .route("/v1", inventoryApi(tenants, oauth.identify))
    .route("/", oauth.routes);
  server.on("request", getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  return {
    origin,
    tenants,
    stop(): void {
      server.closeAllConnections();
      server.close();
    },
  };
}
