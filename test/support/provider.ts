import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { startUpstream } from "./upstream.ts";

/**
 * An upstream with plain OAuth and single-use refresh tokens. Whoever is `user` signs in without a page. `api` answers
 * the calls of valid tokens, and `fault`, where it returns a reply or true, the token endpoint.
 */
export async function startProvider(api = () => ({ body: { ok: true } })) {
  const provider = {
    user: "1",
    grant: {},
    lifetime: 3600,
    refreshes: 0,
    issued: [],
    access: new Map(),
    refresh: new Map(),
    api,
    fault: undefined,
  };
  const codes = new Map();

  async function token(form, response) {
    const fault = await provider.fault?.(form, response);
    if (fault) return fault === true ? undefined : fault;
    const kind = form.get("grant_type");
    const [held, key] =
      kind === "refresh_token" ? [provider.refresh, form.get("refresh_token")] : [codes, form.get("code")];
    const user = kind === "client_credentials" ? "client" : held.get(key);
    held.delete(key);
    if (kind === "refresh_token") await sleep(50, provider.refreshes++);
    if (!user) return { status: 400, body: { error: "invalid_grant" } };
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    provider.access.set(access_token, user);
    provider.refresh.set(refresh_token, user);
    provider.issued.push(access_token, refresh_token);
    return {
      body: { access_token, refresh_token, token_type: "bearer", expires_in: provider.lifetime, ...provider.grant },
    };
  }

  const server = await startUpstream((request, response) => {
    const { pathname, searchParams } = request.url;
    if (pathname.endsWith("/authorize")) {
      const code = randomUUID();
      codes.set(code, provider.user);
      return {
        status: 302,
        headers: { location: `${searchParams.get("redirect_uri")}?code=${code}&state=${searchParams.get("state")}` },
      };
    }
    if (pathname.endsWith("/token")) return token(new URLSearchParams(request.text), response);
    if (pathname.endsWith("/revoke"))
      return { body: { revoked: provider.refresh.delete(new URLSearchParams(request.text).get("token")) } };
    const user = provider.access.get(request.headers.authorization?.slice("Bearer ".length));
    if (!user) return provider.open?.(request) ?? { status: 401, body: { code: "expired_access_token" } };
    if (pathname === "/me")
      return { body: { id: user, email: `${user}@example.com`, groups: provider.groups ?? [`group-${user}`] } };
    return provider.api(Object.assign(request, { user }), response);
  });

  const { origin, requests, stop } = server;
  const credential = {
    type: "oauth2",
    clientId: "gateway",
    authorizeUrl: `${origin}/authorize`,
    tokenUrl: `${origin}/token`,
    revokeUrl: `${origin}/revoke`,
    identity: [{ url: `${origin}/me`, subject: "id", email: "email", groups: "groups" }],
  };
  return Object.assign(provider, { origin, requests, stop, credential });
}
