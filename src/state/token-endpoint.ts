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
}

/** A class does not survive a call to a Durable Object, so a failure crosses as data. */
export type Refusal = {
  refusal: { type: FailureType; message: string; details: { status?: number; retryable?: boolean } };
};

export const asRefusal = ({ type, message, details }: Failure): Refusal => ({ refusal: { type, message, details } });

export const asFailure = ({ refusal }: Refusal): Failure => new Failure(refusal.type, refusal.message, refusal.details);

const MAX_MARGIN_MS = 60_000;
const CLIENT_ERRORS = ["invalid_client", "unauthorized_client", "unsupported_grant_type", "invalid_scope"];

/** Lenient on purpose: refusing a reply over a detail would throw away the only copy of a rotated token. */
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
  if (status < 500 && CLIENT_ERRORS.includes(String(error)))
    throw new Failure(
      "upstream_auth",
      `${name} refused the gateway's OAuth client (${error}). Its owner should check the client's id, secret and scopes.`,
      { status },
    );
  if (
    status < 500 &&
    status !== 429 &&
    (error === "invalid_grant" || ([400, 401].includes(status) && /token|grant|denied/.test(String(error))))
  )
    throw new Failure("auth_required", `${name} no longer accepts this link.`);
  throw new Failure(
    "upstream_failure",
    `The token endpoint of ${name} answered ${status} without a token. Nothing else was sent; try again.`,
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

/** Whether the provider confirmed it. */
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
