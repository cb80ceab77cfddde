import { utf8 } from "../../base/bytes.ts";
import { Failure } from "../../base/failure.ts";
import { mapValues } from "../../base/json.ts";
import type { ServiceEntry } from "../../catalog/format.ts";
import type { ClientCredential, Credential, StaticCredential } from "../../config/credentials.ts";
import { type Env, userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import { secretValue } from "../../state/provider.ts";
import type { Link } from "../../state/stores/links.ts";
import { failureOfRefusal, type Tokens } from "../../state/token-endpoint.ts";
import type { Caller } from "../identity/caller.ts";
import { loadAdmittedCaller, loadCaller } from "../identity/people.ts";
import { signInRequired } from "../identity/sign-in-status.ts";
import { beforeReading, forgetUser, Recent } from "../recent.ts";
import { isPerUser, providerOf } from "./kinds.ts";
import { linkRequired } from "./links.ts";

/** The credential values to add to one upstream request. */
export interface UpstreamAuth {
  /** Lower-case names. */
  headers: Record<string, string>;
  query?: Record<string, string>;
  cookies?: Record<string, string>;
  /** Every secret value in it, to be removed from whatever comes back. */
  secrets: string[];
  /**
   * Identifies the upstream account, and holds no secret. Replies are shared only between requests of the same account.
   */
  account: string;
  /** The access token or personal key, where a refusal calls for a new one. */
  renewable?: string;
}

export interface AuthOptions {
  /** Chooses among links that are confined to one tenant. */
  tenantId?: string;
  /** An access token that the upstream has just refused. */
  refused?: string;
}

const MIN_KEY_LENGTH = 16;
const NONE: UpstreamAuth = { headers: {}, secrets: [], account: "none" };

const personal = new Recent<UpstreamAuth>();
const clientTokens = new Map<string, Tokens>();

function buildAuth(env: Env, name: string, credential: Credential, value: string, account: string): UpstreamAuth {
  const extra = mapValues(credential.headers, (secret) => secretValue(env, secret));
  const headers = Object.fromEntries(Object.entries(extra).map(([key, item]) => [key.toLowerCase(), item]));
  const auth: UpstreamAuth = { headers, secrets: [value, ...Object.values(extra)], account };
  if (credential.type === "apiKey") {
    const text = `${credential.prefix}${value}`;
    if (credential.in === "header") headers[credential.name.toLowerCase()] = text;
    else auth[credential.in === "query" ? "query" : "cookies"] = { [credential.name]: text };
  } else if (credential.type === "basic") {
    const encoded = utf8(value).toBase64();
    const [user = "", password] = value.split(/:(.*)/s);
    headers.authorization = `Basic ${encoded}`;
    // Many APIs take the key as the user name, with no password or a fixed word.
    const isKey = !password || (user.length >= MIN_KEY_LENGTH && user.length > password.length && !user.includes("@"));
    auth.secrets.push(encoded);
    if (password) auth.secrets.push(password);
    if (isKey && user) auth.secrets.push(user);
  } else headers.authorization = `Bearer ${value}`;
  // Check the header values here, because the runtime's own error for an invalid one would quote the secret.
  if ([...Object.values(headers), ...Object.values(auth.cookies ?? {})].some((text) => /[^ -~]/.test(text)))
    throw new Failure(
      "not_configured",
      `A secret of ${name} holds a character that no header can carry. Set it again.`,
    );
  return auth;
}

function sharedValue(env: Env, credential: StaticCredential): string {
  if (credential.type !== "basic")
    return secretValue(env, (credential.type === "apiKey" ? credential.key : credential.token) ?? "");
  return `${secretValue(env, credential.username ?? "")}:${credential.password ? secretValue(env, credential.password) : ""}`;
}

async function clientToken(
  { env, manifest }: Gateway,
  name: string,
  credential: ClientCredential,
  refused?: string,
): Promise<string> {
  const known = clientTokens.get(name);
  if (known && known.access !== refused && Date.now() < (known.renewAt ?? Number.POSITIVE_INFINITY))
    return known.access;
  const tokens = await env.UPSTREAMS.getByName(`credential ${name}`).clientToken(
    { name, credential, origins: manifest.config.origins },
    refused,
  );
  if ("refusal" in tokens) throw failureOfRefusal(tokens);
  clientTokens.set(name, tokens);
  return tokens.access;
}

/** Prefers the tenant's own link, then one for all tenants, then the newest. One that was refused comes last. */
function chooseLink({ links }: Caller, name: string, tenantId: string | undefined): Link | undefined {
  const candidates = links.filter(({ credential }) => credential === name);
  const ranked = [
    ...candidates.filter((link) => link.tenantId === tenantId),
    ...candidates.filter((link) => link.tenantId === ""),
    ...(tenantId === undefined ? candidates.toSorted((a, b) => b.linkedAt - a.linkedAt) : []),
  ];
  return ranked.find(({ refused }) => !refused) ?? ranked[0];
}

/**
 * Losing the link to the account that a person signs in with can end their sign-in. They must then sign in again before
 * they can link anything.
 */
async function explainLostLink(gateway: Gateway, caller: Caller, link: Link): Promise<Failure> {
  forgetUser(caller.userId);
  const current = await loadAdmittedCaller(gateway, caller.userId, caller.connectionId);
  return current?.signInEnded ? signInRequired(gateway, caller) : linkRequired(gateway, caller, link.credential, link);
}

async function personalAuth(
  gateway: Gateway,
  caller: Caller,
  name: string,
  credential: Credential,
  { tenantId, refused }: AuthOptions,
) {
  const { userId, trialKey } = caller;
  if (trialKey !== undefined) return buildAuth(gateway.env, name, credential, trialKey, `${userId} ${name} trial`);
  // The link may have been made a moment ago, through another isolate.
  const link =
    chooseLink(caller, name, tenantId) ??
    chooseLink((await loadCaller(gateway, userId, caller.connectionId)) ?? caller, name, tenantId);
  const provider = providerOf(gateway, name);
  // Without a client id, linking cannot work, so that error comes first.
  if (!link && provider?.credential.clientId) secretValue(gateway.env, provider.credential.clientId);
  if (!link) throw linkRequired(gateway, caller, name);
  const key = `${userId} ${name} ${link.tenantId}`;
  const known = personal.get(key);
  if (known && (refused === undefined || known.renewable !== refused)) return known;
  const readAt = beforeReading();
  const found = await userState(gateway.env, userId).links.access(link, provider, refused);
  if ("refusal" in found)
    throw found.refusal.type === "auth_required"
      ? await explainLostLink(gateway, caller, link)
      : failureOfRefusal(found);
  const auth = buildAuth(gateway.env, name, credential, found.access, `${key} ${found.linkedAt}`);
  auth.renewable = found.access;
  personal.set(key, userId, auth, readAt, found.renewAt);
  return auth;
}

/** Throws `auth_required` or `not_configured`, or `upstream_failure` where the token endpoint is down. */
export async function upstreamAuthFor(
  gateway: Gateway,
  caller: Caller,
  service: ServiceEntry,
  options: AuthOptions,
): Promise<UpstreamAuth> {
  const name = service.credential ?? "";
  const credential = gateway.manifest.config.credentials[name];
  if (!credential) return NONE;
  if (credential.type === "oauth2" || isPerUser(credential))
    return personalAuth(gateway, caller, name, credential, options);
  if (credential.type !== "clientCredentials")
    return buildAuth(gateway.env, name, credential, sharedValue(gateway.env, credential), name);
  const token = await clientToken(gateway, name, credential, options.refused);
  return { ...buildAuth(gateway.env, name, credential, token, name), renewable: token };
}
