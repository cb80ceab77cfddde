import { utf8 } from "../../base/bytes.ts";
import { Failure } from "../../base/failure.ts";
import { mapValues } from "../../base/json.ts";
import type { ServiceEntry } from "../../catalog/format.ts";
import type { ClientCredential, Credential, StaticCredential } from "../../config/credentials.ts";
import { type Env, userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import { secretValue } from "../../state/provider.ts";
import type { Link } from "../../state/stores/links.ts";
import { asFailure, type Tokens } from "../../state/token-endpoint.ts";
import type { Caller } from "../identity/caller.ts";
import { loadCaller } from "../identity/people.ts";
import { beforeReading, forgetUser, Recent } from "../recent.ts";
import { isPerUser } from "./kinds.ts";
import { linkRequired, providerOf } from "./links.ts";

/** What makes one request authenticated. */
export interface UpstreamAuth {
  /** Lower-case names. */
  headers: Record<string, string>;
  query?: Record<string, string>;
  cookies?: Record<string, string>;
  /** Every secret value in it, to be removed from whatever comes back. */
  secrets: string[];
  /** Names the account behind it and holds no secret: replies may be shared only within one. */
  account: string;
  /** The access token, where a refusal can be cured by a new one. */
  renewable?: string;
}

export interface Wanted {
  /** Chooses among links that are confined to one tenant. */
  tenantId?: string;
  /** An access token that the upstream has just refused. */
  refused?: string;
}

const MIN_KEY_LENGTH = 16;
const NONE: UpstreamAuth = { headers: {}, secrets: [], account: "none" };

const personal = new Recent<UpstreamAuth>();
const clientTokens = new Map<string, Tokens>();

function attach(env: Env, name: string, credential: Credential, value: string, account: string): UpstreamAuth {
  const extra = mapValues(credential.headers, (secret) => secretValue(env, secret));
  const headers = Object.fromEntries(Object.entries(extra).map(([key, item]) => [key.toLowerCase(), item]));
  const attachment: UpstreamAuth = { headers, secrets: [value, ...Object.values(extra)], account };
  if (credential.type === "apiKey") {
    const text = `${credential.prefix}${value}`;
    if (credential.in === "header") headers[credential.name.toLowerCase()] = text;
    else attachment[credential.in === "query" ? "query" : "cookies"] = { [credential.name]: text };
  } else if (credential.type === "basic") {
    const encoded = utf8(value).toBase64();
    const [user = "", password] = value.split(/:(.*)/s);
    headers.authorization = `Basic ${encoded}`;
    // Many APIs take the key as the user name, with no password or a fixed word.
    const isKey = !password || (user.length >= MIN_KEY_LENGTH && user.length > password.length && !user.includes("@"));
    attachment.secrets.push(encoded);
    if (password) attachment.secrets.push(password);
    if (isKey && user) attachment.secrets.push(user);
  } else headers.authorization = `Bearer ${value}`;
  // The runtime would quote the value in its own error.
  if ([...Object.values(headers), ...Object.values(attachment.cookies ?? {})].some((text) => /[^ -~]/.test(text)))
    throw new Failure(
      "not_configured",
      `A secret of ${name} holds a character that no header can carry. Set it again.`,
    );
  return attachment;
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
  if ("refusal" in tokens) throw asFailure(tokens);
  clientTokens.set(name, tokens);
  return tokens.access;
}

function chooseLink({ links }: Caller, name: string, tenantId: string | undefined): Link | undefined {
  const own = links.filter(({ credential }) => credential === name);
  const latest = tenantId === undefined ? own.toSorted((a, b) => b.linkedAt - a.linkedAt)[0] : undefined;
  return own.find(({ reach }) => reach === tenantId) ?? own.find(({ reach }) => reach === "") ?? latest;
}

async function personalAttachment(
  gateway: Gateway,
  caller: Caller,
  name: string,
  credential: Credential,
  { tenantId, refused }: Wanted,
) {
  const { userId } = caller;
  // The link may have been made a moment ago, through another isolate.
  const link =
    chooseLink(caller, name, tenantId) ??
    chooseLink((await loadCaller(gateway, userId, caller.connectionId)) ?? caller, name, tenantId);
  const provider = providerOf(gateway, name);
  if (!link && provider?.credential.clientId) secretValue(gateway.env, provider.credential.clientId);
  if (!link) throw linkRequired(gateway, caller, name);
  const key = `${userId} ${name} ${link.reach}`;
  const known = personal.get(key);
  if (known && (refused === undefined || known.renewable !== refused)) return known;
  const readAt = beforeReading();
  const found = await userState(gateway.env, userId).links.access(name, link.reach, provider, refused);
  if ("refusal" in found) {
    if (found.refusal.type !== "auth_required") throw asFailure(found);
    forgetUser(userId);
    throw linkRequired(gateway, caller, name);
  }
  const attachment = attach(gateway.env, name, credential, found.access, `${key} ${found.linkedAt}`);
  if (provider) attachment.renewable = found.access;
  personal.set(key, userId, attachment, readAt, found.renewAt);
  return attachment;
}

/** Throws `auth_required` or `not_configured`, or `upstream_failure` where the token endpoint is down. */
export async function upstreamAuthFor(
  gateway: Gateway,
  caller: Caller,
  service: ServiceEntry,
  wanted: Wanted,
): Promise<UpstreamAuth> {
  const name = service.credential ?? "";
  const credential = gateway.manifest.config.credentials[name];
  if (!credential) return NONE;
  if (credential.type === "oauth2" || isPerUser(credential))
    return personalAttachment(gateway, caller, name, credential, wanted);
  if (credential.type !== "clientCredentials")
    return attach(gateway.env, name, credential, sharedValue(gateway.env, credential), name);
  const token = await clientToken(gateway, name, credential, wanted.refused);
  return { ...attach(gateway.env, name, credential, token, name), renewable: token };
}
