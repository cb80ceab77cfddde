import { generateKeyPairSync, randomUUID } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Hono } from "hono";
import { html } from "hono/html";
import Provider, { type Adapter, type AdapterPayload } from "oidc-provider";
import { isLoopback } from "../../src/config/origins.ts";
import { ACCOUNTS } from "./data.ts";

/** The demo answers only on loopback and holds nothing real, so its client's secret is no secret. */
export const DEMO_SECRETS = { INVENTORY_CLIENT_ID: "monban", INVENTORY_CLIENT_SECRET: "inventory-demo-secret" };

export interface Bearer {
  tenants: string[];
  scopes: Set<string>;
}

const DAY = 86_400;

/** The library's own memory store is shared by every provider of a process, and forgets its oldest entries. */
function memoryAdapter(): Adapter {
  const entries = new Map<string, AdapterPayload>();
  return {
    upsert: async (id, payload) => void entries.set(id, payload),
    find: async (id) => entries.get(id),
    findByUid: async (uid) => entries.values().find((entry) => entry.uid === uid),
    findByUserCode: async () => undefined,
    consume: async (id) => void Object.assign(entries.get(id) ?? {}, { consumed: Math.floor(Date.now() / 1000) }),
    destroy: async (id) => void entries.delete(id),
    async revokeByGrantId(grantId) {
      for (const [id, entry] of entries) if (entry.grantId === grantId) entries.delete(id);
    },
  };
}

function createProvider(origin: string, accessTokenSeconds: number): Provider {
  const provider = new Provider(origin, {
    adapter: memoryAdapter,
    clients: [
      {
        client_id: DEMO_SECRETS.INVENTORY_CLIENT_ID,
        client_secret: DEMO_SECRETS.INVENTORY_CLIENT_SECRET,
        grant_types: ["authorization_code", "refresh_token"],
        redirect_uris: ["http://localhost:8787/callback"],
      },
    ],
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomUUID()] },
    scopes: ["openid", "offline_access", "inventory:read", "inventory:write"],
    claims: { openid: ["sub", "name", "tenant", "groups"], email: ["email", "email_verified"] },
    conformIdTokenClaims: false,
    routes: { authorization: "/oauth/authorize", token: "/oauth/token", revocation: "/oauth/revoke" },
    features: {
      devInteractions: { enabled: false },
      rpInitiatedLogout: { enabled: false },
      revocation: { enabled: true, allowedPolicy: () => true },
    },
    pkce: { required: () => true },
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    clientBasedCORS: () => false,
    // Every sign-in asks for the account, so that one browser can try them all.
    loadExistingGrant: ({ oidc }) => oidc.provider.Grant.find(oidc.result?.consent?.grantId ?? ""),
    ttl: { AccessToken: accessTokenSeconds, RefreshToken: DAY, Grant: DAY, IdToken: 600, Interaction: 600, Session: 1 },
    renderError(context, { error, error_description }) {
      context.type = "text";
      context.body = `${error}: ${error_description}`;
    },
    findAccount(_context, accountId) {
      const account = ACCOUNTS.get(accountId);
      const claims = { sub: accountId, name: accountId, email: `${accountId}@example.com`, email_verified: true };
      return account && { accountId, claims: () => ({ ...claims, ...account }) };
    },
  });
  // The gateway may have had to take any free port.
  provider.Client.prototype.redirectUriAllowed = (uri) => URL.canParse(uri) && isLoopback(new URL(uri));
  return provider;
}

const signInPage = () => html`<!doctype html>
<html lang="en"><meta name="viewport" content="width=device-width"><title>Inventory demo</title>
<body style="font: 16px/1.6 system-ui; max-width: 28rem; margin: 3rem auto; padding: 1rem">
<h1>Inventory demo</h1>
<form method="post">
<p>The demo has no passwords. Choose the account that monban may use.</p>
<p><label>Account <select name="account">
${[...ACCOUNTS].map(([name, { tenant }]) => html`<option value="${name}">${name} (${[tenant].flat().join(", ")})</option>`)}
</select></label></p>
<button>Sign in</button>
</form>`;

/** The demo's OAuth and OpenID Connect server. */
export function oauthServer(origin: string, accessTokenSeconds: number) {
  const provider = createProvider(origin, accessTokenSeconds);
  const serveProvider = provider.callback();

  const routes = new Hono<{ Bindings: HttpBindings }>()
    .get("/interaction/:uid", (c) => c.html(signInPage()))
    .post("/interaction/:uid", async (c) => {
      const { incoming, outgoing } = c.env;
      const accountId = String((await c.req.parseBody()).account);
      if (!ACCOUNTS.has(accountId)) return c.html(signInPage(), 400);
      const interaction = await provider.interactionDetails(incoming, outgoing).catch(() => undefined);
      if (!interaction) return c.text("This sign-in has expired. Start it again from your client.", 400);
      const grant = new provider.Grant({ accountId, clientId: String(interaction.params.client_id) });
      grant.addOIDCScope(String(interaction.params.scope));
      const result = { login: { accountId }, consent: { grantId: await grant.save() } };
      return c.redirect(await provider.interactionResult(incoming, outgoing, result), 303);
    })
    .all("*", async (c) => {
      await serveProvider(c.env.incoming, c.env.outgoing);
      return RESPONSE_ALREADY_SENT;
    });

  async function identify(token: string): Promise<Bearer | undefined> {
    const found = await provider.AccessToken.find(token);
    const account = found && ACCOUNTS.get(found.accountId);
    return found && account && { tenants: [account.tenant].flat(), scopes: found.scopes };
  }

  return { routes, identify };
}
