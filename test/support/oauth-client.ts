import { createHash } from "node:crypto";
import { REDIRECT_URL } from "../../examples/inventory/sign-in.ts";
import { newBrowser } from "./people.ts";
import { ADMIN_KEY } from "./project.ts";

const VERIFIER = "v".repeat(43);

/** An OAuth client whose every request is spelled out, for the habits that the official clients do not have. */
export function plainOAuthClient({ origin }) {
  async function post(path, init) {
    const response = await fetch(`${origin}${path}`, { method: "POST", ...init });
    return { status: response.status, ...(await response.json().catch(() => ({}))) };
  }

  const register = (metadata = {}) =>
    post("/register", {
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ redirect_uris: [REDIRECT_URL], token_endpoint_auth_method: "none", ...metadata }),
    });

  function authorizationUrl({ client_id }, parameters = {}) {
    const code_challenge = createHash("sha256").update(VERIFIER).digest("base64url");
    const query = { client_id, redirect_uri: REDIRECT_URL, response_type: "code", code_challenge, ...parameters };
    return `${origin}/authorize?${new URLSearchParams({ ...query, code_challenge_method: "S256" })}`;
  }

  /** The owner agrees at `url`. Returns the form of the code exchange, without the client's id. */
  async function consent(url) {
    const browser = newBrowser();
    const page = await browser.submit(await browser.open(url), { admin_key: ADMIN_KEY });
    const code = page.url.searchParams.get("code");
    return { grant_type: "authorization_code", code, code_verifier: VERIFIER, redirect_uri: REDIRECT_URL };
  }

  const token = (form, headers) => post("/token", { headers, body: new URLSearchParams(form) });

  /** Registers and signs in. `parameters` go into both the authorization and the token request. */
  async function signIn(parameters = {}) {
    const { client_id } = await register();
    const form = await consent(authorizationUrl({ client_id }, parameters));
    return { client_id, ...(await token({ ...form, ...parameters, client_id })) };
  }

  const refresh = async ({ client_id, refresh_token }) => ({
    client_id,
    ...(await token({ grant_type: "refresh_token", client_id, refresh_token })),
  });

  return { register, authorizationUrl, consent, token, signIn, refresh };
}

export async function acceptsToken(url, token) {
  const response = await fetch(url, { method: "DELETE", headers: { authorization: `Bearer ${token}` } });
  return response.status !== 401;
}
