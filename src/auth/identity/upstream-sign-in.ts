import * as oauth from "oauth4webapi";
import { evaluateOrNull } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import { isNumeric, mapValues, parseJson, textOf } from "../../base/json.ts";
import type { IdentitySource, OAuthCredential } from "../../config/credentials.ts";
import { CALLBACK_PATH } from "../../config/credentials.ts";
import { isSecure, swapOrigin } from "../../config/origins.ts";
import type { Gateway } from "../../state/gateway.ts";
import { clientOf, type Provider, requestOptions, secretValue } from "../../state/provider.ts";
import type { Profile } from "../../state/stores/account.ts";
import { readTokens, requestTokens, type Tokens } from "../../state/token-endpoint.ts";

type Upstream = Provider<OAuthCredential>;

/** The secrets of one visit to a provider. */
export interface Attempt {
  state: string;
  verifier: string;
  nonce: string;
}

export interface Grant {
  tokens: Tokens;
  /** The one tenant that the tokens are confined to, or empty. */
  reach: string;
  /** Absent where the credential cannot say who signed in. */
  profile?: Profile;
}

const OIDC_SCOPES = ["openid", "email", "profile"];
const OIDC_CLAIMS = { subject: "sub", email: "email", emailVerified: "email_verified", name: "name", groups: "groups" };

const scopesOf = ({ scopes, issuer }: OAuthCredential) => scopes ?? (issuer ? OIDC_SCOPES : []);
const isOidc = (credential: OAuthCredential) =>
  credential.issuer !== undefined && scopesOf(credential).includes("openid");
const textsOf = (value: unknown) =>
  [value]
    .flat()
    .filter((item) => (typeof item === "string" && item !== "") || isNumeric(item))
    .map(textOf);

export async function authorizationUrl(
  { env, origin }: Gateway,
  provider: Upstream,
  attempt: Attempt,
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

async function fetchIdentity({ env }: Gateway, provider: Upstream, url: string, { access }: Tokens): Promise<unknown> {
  const extra = mapValues(provider.credential.headers, (secret) => secretValue(env, secret));
  const headers = { ...extra, accept: "application/json", authorization: `Bearer ${access}` };
  const response = await requestOptions(provider)[oauth.customFetch](url, { method: "GET", headers });
  const text = await response.text();
  // A refusal says that this source does not know the person. After an outage, the next source might name them differently.
  if (response.status >= 500 || response.status === 429)
    throw new Error(`An identity endpoint answered ${response.status}`);
  return response.ok ? parseJson(text) : undefined;
}

async function idTokenClaims(
  gateway: Gateway,
  provider: Upstream,
  response: Response,
  { nonce }: Attempt,
  tokens: Tokens,
) {
  const { server, client } = await clientOf(gateway.env, provider);
  const result = await oauth.processAuthorizationCodeResponse(server, client, response, {
    expectedNonce: nonce,
    requireIdToken: true,
  });
  await oauth.validateApplicationLevelSignature(server, response, requestOptions(provider));
  const claims = oauth.getValidatedIdTokenClaims(result);
  // Many providers put the address only in UserInfo.
  const more =
    !claims?.email && server.userinfo_endpoint
      ? await fetchIdentity(gateway, provider, server.userinfo_endpoint, tokens)
      : undefined;
  return evaluateOrNull("sub", more) === claims?.sub ? { ...(more as object), ...claims } : claims;
}

function profileFrom(
  { name: provider, credential }: Upstream,
  source: IdentitySource,
  data: unknown,
): Profile | undefined {
  const read = (expression?: string) => (expression ? evaluateOrNull(expression, data) : null);
  const [subject] = textsOf(read(source.subject));
  if (subject === undefined) return undefined;
  const [address] = textsOf(read(source.email));
  const email = credential.trustEmail || textOf(read(source.emailVerified)) === "true" ? address : undefined;
  const [shown = `${provider}:${subject}`] = textsOf(read(source.name));
  const claims = mapValues(source.claims ?? {}, (expression) => textsOf(read(expression)));
  return {
    name: (email ?? shown).slice(0, 200),
    provider,
    subject,
    email,
    groups: textsOf(read(source.groups)),
    claims,
  };
}

/** Redeems the code that a provider sent back, and learns who it was for. */
export async function redeem(
  gateway: Gateway,
  provider: Upstream,
  attempt: Attempt,
  query: URLSearchParams,
): Promise<Grant> {
  const { credential } = provider;
  if (credential.issuer) {
    const { server, client } = await clientOf(gateway.env, provider);
    oauth.validateAuthResponse(server, client, query, attempt.state);
  }
  const response = await requestTokens(gateway.env, provider, "authorization_code", {
    code: query.get("code") ?? "",
    redirect_uri: `${gateway.origin}${CALLBACK_PATH}`,
    ...(credential.pkce && { code_verifier: attempt.verifier }),
  });
  const { body, ...tokens } = await readTokens(provider, response.clone());
  const [reach = ""] = credential.confinedBy ? textsOf(body[credential.confinedBy]) : [];
  const claims = isOidc(credential) ? await idTokenClaims(gateway, provider, response, attempt, tokens) : undefined;
  for (const source of credential.identity.length > 0 ? credential.identity : [{} as IdentitySource]) {
    const profile = source.url
      ? profileFrom(provider, source, await fetchIdentity(gateway, provider, source.url, tokens))
      : profileFrom(provider, { ...OIDC_CLAIMS, ...source }, claims);
    if (profile) return { tokens, reach, profile };
  }
  return { tokens, reach };
}
