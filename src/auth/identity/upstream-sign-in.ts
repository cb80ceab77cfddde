import * as oauth from "oauth4webapi";
import { Failure } from "../../base/failure.ts";
import type { OAuthCredential } from "../../config/credentials.ts";
import { CALLBACK_PATH } from "../../config/credentials.ts";
import { isSecure, swapOrigin } from "../../config/origins.ts";
import type { Gateway } from "../../state/gateway.ts";
import { readIdentity, textsOf } from "../../state/identity.ts";
import { clientOf, type Provider, requestOptions } from "../../state/provider.ts";
import type { Profile } from "../../state/stores/account.ts";
import { readTokens, requestTokens, type Tokens } from "../../state/token-endpoint.ts";

type Upstream = Provider<OAuthCredential>;

/** The secrets of one authorization request to a provider. */
export interface FlowSecrets {
  state: string;
  verifier: string;
  nonce: string;
}

export interface Grant {
  tokens: Tokens;
  /** The one tenant that the tokens are confined to, or empty. */
  tenantId: string;
  /** Absent where the credential cannot say who signed in. */
  profile?: Profile;
}

const OIDC_SCOPES = ["openid", "email", "profile"];

const scopesOf = ({ scopes, issuer }: OAuthCredential) => scopes ?? (issuer ? OIDC_SCOPES : []);
const isOidc = (credential: OAuthCredential) =>
  credential.issuer !== undefined && scopesOf(credential).includes("openid");

export async function authorizationUrl(
  { env, origin }: Gateway,
  provider: Upstream,
  attempt: FlowSecrets,
): Promise<string> {
  const { credential } = provider;
  const { server, client } = await clientOf(env, provider);
  const url = swapOrigin(provider.origins, server.authorization_endpoint ?? "");
  if (!isSecure(url)) throw new Failure("not_configured", "The provider's authorization endpoint is not https.");
  const parameters = {
    ...credential.authorizeParams,
    response_type: "code",
    client_id: client.client_id,
    redirect_uri: `${origin}${CALLBACK_PATH}`,
    scope: scopesOf(credential).join(" "),
    state: attempt.state,
    ...(isOidc(credential) && { nonce: attempt.nonce }),
    ...(credential.pkce && {
      code_challenge: await oauth.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: "S256",
    }),
  };
  for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, value);
  return url.href;
}

async function verifyIdToken({ env }: Gateway, provider: Upstream, response: Response, { nonce }: FlowSecrets) {
  const { server, client } = await clientOf(env, provider);
  await oauth.processAuthorizationCodeResponse(server, client, response, {
    expectedNonce: nonce,
    requireIdToken: true,
  });
  await oauth.validateApplicationLevelSignature(server, response, requestOptions(provider));
}

/** Redeems the code that a provider sent back, and learns who it was for. */
export async function redeem(
  gateway: Gateway,
  provider: Upstream,
  attempt: FlowSecrets,
  query: URLSearchParams,
  expectedSubject?: string,
): Promise<Grant> {
  const { env, origin } = gateway;
  const { credential } = provider;
  if (credential.issuer) {
    const { server, client } = await clientOf(env, provider);
    oauth.validateAuthResponse(server, client, query, attempt.state);
  }
  const response = await requestTokens(env, provider, "authorization_code", {
    code: query.get("code") ?? "",
    redirect_uri: `${origin}${CALLBACK_PATH}`,
    ...(credential.pkce && { code_verifier: attempt.verifier }),
  });
  const { body, ...tokens } = await readTokens(provider, response.clone());
  if (isOidc(credential)) await verifyIdToken(gateway, provider, response, attempt);
  else tokens.idToken = undefined;
  const [tenantId = ""] = credential.confinedBy ? textsOf(body[credential.confinedBy]) : [];
  const { profile } = await readIdentity({ env, provider, tokens, expectedSubject });
  return { tokens: { ...tokens, subject: profile?.subject }, tenantId, profile };
}
