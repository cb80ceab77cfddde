// A stand-in for a small part of freee's accounting API and its sign-in, for docs/tutorial-freee.ja.md.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { isLoopback } from "../../src/config/origins.ts";
import { accountingApi } from "./api.ts";
import { type Company, seedCompanies } from "./books.ts";
import { DOCUMENT } from "./document.ts";

const CONSENT_PAGE = `<!doctype html>
<html lang="ja"><meta name="viewport" content="width=device-width"><title>練習用 freee</title>
<body style="font: 16px/1.6 system-ui; max-width: 28rem; margin: 3rem auto; padding: 1rem">
<h1>練習用 freee</h1>
<p>本物の freee ではありません。パスワードは不要です。架空の3事業所の参照と更新を monban に許可します。</p>
<form method="post"><button>許可する</button></form>`;

function practiceApp(companies: Company[]) {
  // Codes and refresh tokens both work once, as freee's do.
  const grants = new Set<string>();
  const accessTokens = new Set<string>();
  function issue(into: Set<string>): string {
    const token = randomUUID();
    into.add(token);
    return token;
  }
  return new Hono()
    .get("/openapi.json", (c) => c.json(DOCUMENT))
    .get("/public_api/authorize", (c) => c.html(CONSENT_PAGE))
    .post("/public_api/authorize", (c) => {
      const callback = URL.parse(c.req.query("redirect_uri") ?? "");
      if (!callback || !isLoopback(callback)) return c.text("練習用 freee は、同じマシンのゲートウェイ専用です。", 400);
      callback.search = String(new URLSearchParams({ code: issue(grants), state: c.req.query("state") ?? "" }));
      return c.redirect(callback, 303);
    })
    .post("/public_api/token", async (c) => {
      const { code, refresh_token } = await c.req.parseBody();
      if (!grants.delete(String(code ?? refresh_token))) return c.json({ error: "invalid_grant" }, 401);
      const tokens = { access_token: issue(accessTokens), refresh_token: issue(grants) };
      return c.json({ ...tokens, token_type: "bearer", expires_in: 6 * 3600, scope: "read write" });
    })
    .post("/public_api/revoke", async (c) => {
      const { token } = await c.req.parseBody();
      for (const issued of [grants, accessTokens]) issued.delete(String(token));
      return c.json({});
    })
    .use("/api/*", async (c, next) => {
      const token = c.req.header("authorization")?.replace(/^Bearer /i, "") ?? "";
      return accessTokens.has(token) ? next() : c.json({ code: "invalid_access_token" }, 401);
    })
    .route("/api/1", accountingApi(companies));
}

/** Starts it on loopback with fresh books. Port 0 takes any free one. */
export async function startPracticeFreee({ port = 0 } = {}) {
  const companies = seedCompanies();
  const listener = getRequestListener(practiceApp(companies).fetch, { overrideGlobalObjects: false });
  const server = createServer({ keepAliveTimeout: 120_000 }, listener);
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    companies,
    stop(): void {
      server.closeAllConnections();
      server.close();
    },
  };
}
