import * as oauth from "oauth4webapi";
import { Failure, type FailureType } from "../base/failure.ts";
import { isRecord, parseJson } from "../base/json.ts";
import { clientOf, type Provider, type RegisteredClient, requestOptions } from "./provider.ts";
import type { Secrets } from "./secrets.ts";

export interface Tokens {
  access: string;
  refresh?: string;
  /** Epoch milliseconds; absent where the provider names no lifetime. */
  expiresAt?: number;
  renewAt?: number;
  scopes?: string[];
  /** The client that was registered for this link alone. */
  client?: RegisteredClient;
  idToken?: string;
  /** Whose account the tokens belong to, where the provider said. */
  subject?: string;
}

/** A `Failure` as plain data, because an error loses its class when a Durable Object throws it. */
export type TokenRefusal = {
  refusal: { type: FailureType; message: string; details: { status?: number; retryable?: boolean } };
};

export const asRefusal = ({ type, message, details }: Failure): TokenRefusal => ({
  refusal: { type, message, details },
});

export const failureOfRefusal = ({ refusal }: TokenRefusal): Failure =>
  new Failure(refusal.type, refusal.message, refusal.details);

const MAX_MARGIN_MS = 60_000;
/** Errors that are about the gateway's OAuth client, and so say nothing about the person. */
const CLIENT_ERROR = /client|redirect_uri|^unsupported_grant_type$|^invalid_scope$/;
/** Errors that are about the person's grant. Providers have their own names beside the standard `invalid_grant`. */
const GRANT_ERROR = /token|grant|denied|^(interaction|login|consent)_required$/;

/** Some providers send their errors with status 200. */
function isDefiniteRefusal(status: number, error: string): boolean {
  if (error === "invalid_grant") return status < 500 && status !== 429;
  return [200, 400, 401].includes(status) && GRANT_ERROR.test(error);
}

/** Parses a token response leniently: rejecting it over a detail would lose the only copy of a rotated refresh token. */
export async function readTokens(
  { name, client }: Provider,
  response: Response,
): Promise<Tokens & { body: Record<string, unknown> }> {
  const parsed = await response
    .text()
    .then(parseJson)
    .catch(() => undefined);
  const body = isRecord(parsed) ? parsed : {};
  const { access_token: access, refresh_token: refresh, expires_in: seconds, scope, error } = body;
  if (response.ok && typeof access === "string" && /^[ -~]+$/.test(access)) {
    const lifetime = Number(seconds) > 0 ? Number(seconds) * 1000 : undefined;
    const expiresAt = lifetime && Date.now() + lifetime;
    return {
      body,
      client,
      access,
      idToken: typeof body.id_token === "string" ? body.id_token : undefined,
      refresh: typeof refresh === "string" && refresh ? refresh : undefined,
      expiresAt,
      renewAt: expiresAt && lifetime && expiresAt - Math.min(MAX_MARGIN_MS, lifetime / 4),
      scopes: typeof scope === "string" && scope.trim() ? scope.trim().split(/[\s,]+/) : undefined,
    };
  }
  const { status } = response;
  // Linking again registers a new client.
  if (client && status < 500 && error === "invalid_client")
    throw new Failure("auth_required", `${name} no longer accepts this link.`);
  const code = typeof error === "string" && /^[\w.-]{1,60}$/.test(error) ? error : "";
  if (status < 500 && CLIENT_ERROR.test(code))
    throw new Failure(
      "upstream_auth",
      `${name} refused the gateway's OAuth client (${code}). Its owner should check the client's id, secret and scopes.`,
      { status },
    );
  if (isDefiniteRefusal(status, code)) throw new Failure("auth_required", `${name} no longer accepts this link.`);
  throw new Failure(
    "upstream_failure",
    `The token endpoint of ${name} answered ${status} ${code ? `with ${code}` : "without a token"}. Nothing else was sent; try again.`,
    { status, retryable: true },
  );
}

export async function requestTokens(
  env: Secrets,
  provider: Provider,
  grant: string,
  parameters: Record<string, string>,
): Promise<Response> {
  try {
    const { server, client, authentication } = await clientOf(env, provider);
    const all = { ...provider.credential.tokenParams, ...parameters };
    return await oauth.genericTokenEndpointRequest(
      server,
      client,
      authentication,
      grant,
      all,
      requestOptions(provider),
    );
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(
      "upstream_failure",
      `The token endpoint of ${provider.name} did not answer. Nothing else was sent; try again.`,
      { retryable: true },
    );
  }
}

export async function grantTokens(
  env: Secrets,
  provider: Provider,
  grant: string,
  parameters: Record<string, string>,
): Promise<Tokens> {
  const { body: _, ...tokens } = await readTokens(provider, await requestTokens(env, provider, grant, parameters));
  return tokens;
}

/** Returns whether the provider confirmed the revocation. */
export async function revokeTokens(env: Secrets, provider: Provider, tokens: Tokens): Promise<boolean> {
  const { access, refresh } = tokens;
  try {
    const { server, client, authentication } = await clientOf(env, { ...provider, client: tokens.client });
    const revoking = [refresh, access].filter((token) => token !== undefined);
    const replies = await Promise.all(
      revoking.map((token) => oauth.revocationRequest(server, client, authentication, token, requestOptions(provider))),
    );
    await Promise.all(replies.map((reply) => reply.body?.cancel()));
    return replies.some(({ ok }) => ok);
  } catch {
    return false;
  }
}
