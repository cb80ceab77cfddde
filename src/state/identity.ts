import { evaluateOrNull } from "../base/expression.ts";
import { Failure } from "../base/failure.ts";
import { isNumeric, isRecord, mapValues, parseJson, textOf } from "../base/json.ts";
import type { IdentitySource, OAuthCredential } from "../config/credentials.ts";
import { clientOf, fetchFromProvider, type Provider, secretValue } from "./provider.ts";
import type { Secrets } from "./secrets.ts";
import type { Profile } from "./stores/account.ts";
import type { Tokens } from "./token-endpoint.ts";

type Claims = Record<string, unknown>;

export interface IdentityQuery {
  env: Secrets;
  provider: Provider<OAuthCredential>;
  tokens: Tokens;
  /** The subject to look for. A provider with several sources can know one person under several subjects. */
  expectedSubject?: string;
  /** The last refresh brought no ID token, so UserInfo is more recent than the one in `tokens`. */
  idTokenIsOld?: boolean;
}

export interface Identity {
  /** Absent where no source says who the tokens belong to. */
  profile?: Profile;
  /** Every identity endpoint that was asked answered 401. */
  unauthorized: boolean;
}

const OIDC_CLAIMS = { subject: "sub", email: "email", emailVerified: "email_verified", name: "name", groups: "groups" };

/** The texts and numbers in a value or a list, each as text. */
export const textsOf = (value: unknown): string[] =>
  [value]
    .flat()
    .filter((item) => (typeof item === "string" && item !== "") || isNumeric(item))
    .map(textOf);

function isOutage({ status, headers }: Response): boolean {
  const throttled = headers.has("retry-after") || headers.get("x-ratelimit-remaining") === "0";
  return status >= 500 || status === 429 || (status === 403 && throttled);
}

/** Gives no data for a refusal. An outage throws, because the next source might name the person differently. */
async function fetchJson({ env, provider, tokens }: IdentityQuery, url: string) {
  const extra = mapValues(provider.credential.headers, (secret) => secretValue(env, secret));
  const headers = { ...extra, accept: "application/json", authorization: `Bearer ${tokens.access}` };
  const response = await fetchFromProvider(provider, url, { method: "GET", headers });
  const { ok, status } = response;
  const text = await response.text();
  if (isOutage(response))
    throw new Failure("upstream_failure", `An identity endpoint of ${provider.name} answered ${status}.`, { status });
  return { status, data: ok ? parseJson(text) : undefined };
}

/**
 * A sign-in has verified its ID token before this is called. One from a refresh came straight from the token endpoint,
 * which OpenID Connect Core 3.1.3.7 accepts in place of checking the signature.
 */
function idTokenClaims({ idToken }: Tokens): Claims | undefined {
  const payload = idToken?.split(".")[1];
  const claims =
    payload && parseJson(new TextDecoder().decode(Uint8Array.fromBase64(payload, { alphabet: "base64url" })));
  return isRecord(claims) ? claims : undefined;
}

/** Fills the gaps in `primary`. A claim that an address is verified is never moved to another address. */
function mergeClaims(primary: Claims, secondary: Claims): Claims {
  const [first, second] = [primary, secondary].map(({ email }) => textsOf(email)[0]?.toLowerCase());
  if (first && second && first !== second) return primary;
  const address = !first && second ? { email_verified: secondary.email_verified } : {};
  return { ...secondary, ...primary, ...address };
}

/** Many providers keep the ID token small, and give the address's verification or the groups only in UserInfo. */
async function readOpenIdClaims(query: IdentityQuery, source: IdentitySource) {
  const claims = idTokenClaims(query.tokens);
  if (!claims) return {};
  const { server } = await clientOf(query.env, query.provider);
  const wanted = [source.email, source.emailVerified, source.groups, ...Object.values(source.claims ?? {})];
  const hasGaps = wanted.some((expression) => expression && evaluateOrNull(expression, claims) === null);
  if (!server.userinfo_endpoint || !(hasGaps || query.idTokenIsOld)) return { data: claims };
  const { status, data: info } = await fetchJson(query, server.userinfo_endpoint);
  if (!isRecord(info) || info.sub !== claims.sub) return query.idTokenIsOld ? { status } : { data: claims };
  return { data: query.idTokenIsOld ? mergeClaims(info, claims) : mergeClaims(claims, info) };
}

async function readSource(query: IdentityQuery, source: IdentitySource): Promise<{ status?: number; data?: unknown }> {
  const { status, data } = source.url ? await fetchJson(query, source.url) : await readOpenIdClaims(query, source);
  if (!isRecord(data)) return { status, data };
  const additions = Object.entries(source.also ?? {}).map(async ([key, url]) => [
    key,
    (await fetchJson(query, url)).data,
  ]);
  return { status, data: { ...data, ...Object.fromEntries(await Promise.all(additions)) } };
}

function profileFrom({ provider }: IdentityQuery, source: IdentitySource, data: unknown): Profile | undefined {
  const read = (expression?: string) => (expression && data !== undefined ? evaluateOrNull(expression, data) : null);
  const [subject] = textsOf(read(source.subject));
  if (subject === undefined) return undefined;
  const isVerified = provider.credential.trustEmail || textOf(read(source.emailVerified)) === "true";
  const [email] = isVerified ? textsOf(read(source.email)) : [];
  const [displayName = `${provider.name}:${subject}`] = textsOf(read(source.name));
  return {
    name: (email ?? displayName).slice(0, 200),
    provider: provider.name,
    subject,
    email,
    groups: textsOf(read(source.groups)),
    claims: mapValues(source.claims ?? {}, (expression) => textsOf(read(expression))),
  };
}

/** Asks the credential's identity sources, in order, whom the tokens belong to. Throws if one of them is down. */
export async function readIdentity(query: IdentityQuery): Promise<Identity> {
  const { identity } = query.provider.credential;
  let otherProfile: Profile | undefined;
  let unauthorized = true;
  for (const given of identity.length > 0 ? identity : [{} as IdentitySource]) {
    const source = given.url ? given : { ...OIDC_CLAIMS, ...given };
    const { status, data } = await readSource(query, source);
    const profile = profileFrom(query, source, data);
    if (profile && profile.subject === (query.expectedSubject ?? profile.subject))
      return { profile, unauthorized: false };
    otherProfile ??= profile;
    unauthorized &&= status === 401;
  }
  return { profile: otherProfile, unauthorized };
}
