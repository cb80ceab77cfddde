// Stand-ins for four sign-in providers, on loopback. Each keeps the habits of the real one.
import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { startUpstream } from "./upstream.ts";

export const ISSUERS = {
  okta: "https://example.okta.com",
  entra: "https://login.microsoftonline.com/9188040d-0000-4000-8000-000000000001/v2.0",
  google: "https://accounts.google.com",
};

const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
function jwt(claims) {
  const now = Math.floor(Date.now() / 1000);
  const text = `${encode({ alg: "RS256", kid: "1" })}.${encode({ iat: now, exp: now + 3600, jti: randomUUID(), ...claims })}`;
  return `${text}.${sign("sha256", Buffer.from(text), privateKey).toString("base64url")}`;
}

const asked = ({ query }, scope) => query.get("scope").split(" ").includes(scope);
const googleClaims = ({ user }) => ({ email: user.email, email_verified: user.verified, hd: user.workspace });

const HABITS = {
  okta: {
    idToken: ({ user }) => ({ email: user.email }),
    userInfo: (grant) => ({
      email: grant.user.infoEmail ?? grant.user.email,
      email_verified: grant.user.verified,
      groups: asked(grant, "groups") ? grant.user.groups : undefined,
    }),
    givesRefreshToken: (grant) => asked(grant, "offline_access"),
  },
  entra: {
    idToken: ({ user }) => ({ oid: `oid-${user.id}`, email: user.email, xms_edov: user.verified, groups: user.groups }),
    userInfo: ({ user }) => ({ email: user.email }),
    givesRefreshToken: (grant) => asked(grant, "offline_access"),
  },
  google: {
    idToken: googleClaims,
    userInfo: googleClaims,
    givesRefreshToken: ({ query, user }) =>
      query.get("access_type") === "offline" && (query.get("prompt") === "consent" || !user.hasConsented),
  },
  github: { givesRefreshToken: ({ user }) => user.expiringTokens },
};

function gitHubApi(path, grant) {
  const { id, email, verified, groups = [], throttled } = grant.user;
  if (path === "/user") return { body: { id, login: `login-${id}`, email: null } };
  if (throttled) return { status: 403, headers: { "x-ratelimit-remaining": "0" }, body: {} };
  if (!asked(grant, path === "/user/emails" ? "user:email" : "read:org")) return { status: 404, body: {} };
  const names = groups.map((group) => group.split("/"));
  const lists = {
    "/user/emails": [
      { email: "second@example.com", primary: false, verified: true },
      { email, primary: true, verified },
    ],
    "/user/orgs": names.filter(([, slug]) => !slug).map(([login]) => ({ login })),
    "/user/teams": names.filter(([, slug]) => slug).map(([login, slug]) => ({ slug, organization: { login } })),
  };
  return { body: lists[path] };
}

/** `user` signs in without a page, and is refused once `gone`. With `error`, the person is sent back with that. */
export async function startIdentityProviders() {
  const state = { user: undefined, error: undefined, down: false, refreshes: 0 };
  const grants = new Map();
  const issue = (grant) => {
    const secret = randomUUID();
    grants.set(secret, grant);
    return secret;
  };

  function metadata(path) {
    const name = path.startsWith("/.well-known") ? "okta" : "entra";
    const issuer = path.startsWith("/common") ? "https://login.microsoftonline.com/{tenantid}/v2.0" : ISSUERS[name];
    return endpointsOf(issuer);
  }
  function endpointsOf(issuer) {
    const at = (path) => `${new URL(issuer).origin}/${path}`;
    const endpoints = { authorization_endpoint: at("authorize"), token_endpoint: at("token"), jwks_uri: at("keys") };
    return { body: { issuer, ...endpoints, userinfo_endpoint: at("userinfo") } };
  }

  function token({ text, headers }) {
    const form = new URLSearchParams(text);
    const basic = headers.authorization && atob(headers.authorization.slice(6)).split(":");
    const [name, secret] = basic || [form.get("client_id"), form.get("client_secret")];
    const refuse = (standard, gitHub) =>
      name === "github" ? { body: { error: gitHub } } : { status: 400, body: { error: standard } };
    if (secret !== `${name}-secret`) return refuse("invalid_client", "incorrect_client_credentials");
    const code = form.get("code");
    const grant = grants.get(code ?? form.get("refresh_token"));
    if (!grant || grant.user.gone) return refuse("invalid_grant", "bad_refresh_token");
    const challenge = code && createHash("sha256").update(form.get("code_verifier")).digest("base64url");
    if (code && challenge !== grant.query.get("code_challenge"))
      return refuse("invalid_grant", "bad_verification_code");
    if (!code) state.refreshes++;
    const { idToken, givesRefreshToken } = HABITS[name];
    const nonce = code ? grant.query.get("nonce") : undefined;
    const body = {
      token_type: "Bearer",
      access_token: issue(grant),
      expires_in: name !== "github" || grant.user.expiringTokens ? 3600 : undefined,
      refresh_token: (code || name !== "google") && givesRefreshToken(grant) ? issue(grant) : undefined,
      id_token: idToken && jwt({ iss: ISSUERS[name], aud: name, sub: grant.user.id, nonce, ...idToken(grant) }),
    };
    grant.user.hasConsented = true;
    return { body };
  }

  function answer(request) {
    const { pathname: path, searchParams: query } = request.url;
    if (path.endsWith("/openid-configuration")) return metadata(path);
    if (path === "/keys") return { body: { keys: [{ ...publicKey.export({ format: "jwk" }), kid: "1" }] } };
    if (path.endsWith("/authorize")) {
      const result = state.error ?? { code: issue({ user: state.user, query }) };
      const location = `${query.get("redirect_uri")}?${new URLSearchParams({ ...result, state: query.get("state") })}`;
      return { status: 302, headers: { location } };
    }
    if (state.down) return { status: 503, body: "down" };
    if (path.endsWith("token")) return token(request);
    const grant = grants.get(request.headers.authorization?.slice(7));
    if (!grant || grant.user.gone) return { status: 401, body: {} };
    if (path !== "/userinfo") return gitHubApi(path, grant);
    return { body: { sub: grant.user.id, ...HABITS[grant.query.get("client_id")].userInfo(grant) } };
  }

  // Two of the issuers have no path, so one of them needs an origin of its own.
  const main = await startUpstream(answer);
  const google = await startUpstream((request) =>
    request.url.pathname.endsWith("/openid-configuration") ? endpointsOf(ISSUERS.google) : answer(request),
  );
  const real = [ISSUERS.okta, "https://login.microsoftonline.com", "https://github.com", "https://api.github.com"];
  const origins = {
    ...Object.fromEntries(real.map((origin) => [origin, main.origin])),
    [ISSUERS.google]: google.origin,
  };
  return Object.assign(state, { origins, origin: main.origin, stop: () => Promise.all([main.stop(), google.stop()]) });
}
