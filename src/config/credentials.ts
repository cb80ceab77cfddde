import { z } from "zod";
import { duration, expression, name, secret } from "./common.ts";
import { isSecure } from "./origins.ts";

const endpoint = z.string().refine((text) => {
  const url = URL.parse(text);
  return url !== null && isSecure(url) && url.username === "" && url.password === "";
}, "use an https URL (http only on loopback) with no user name or password");

/** The one redirect URI to register with every provider, after the gateway's origin. */
export const CALLBACK_PATH = "/callback";

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const identifier = z.union([secret, z.string().min(1)], "give the text itself, or { env: NAME }");

function parametersOtherThan(reserved: string[]) {
  const key = z.string().refine((text) => !reserved.includes(text), "monban sets this parameter itself");
  return z.record(key, z.string()).default({});
}

const commonSettings = {
  label: z.string().optional().describe("What pages and messages call it. Default: its name."),
  headers: z
    .record(z.string().regex(HEADER_NAME, "use a valid header name"), secret)
    .default({})
    .describe("More secret headers for every call, such as a Cloudflare Access service token."),
};

const oauthClient = {
  issuer: endpoint.optional().describe("An OpenID Connect issuer; the endpoints are then discovered."),
  tokenUrl: endpoint.optional().describe("The token endpoint."),
  clientId: identifier.describe("The OAuth client's id."),
  clientAuth: z
    .enum(["body", "basic"])
    .optional()
    .describe("Where the client secret goes. Default: basic where an issuer offers it, otherwise body."),
  scopes: z.array(z.string()).optional().describe("Scopes to ask for. Default with an issuer: openid, email, profile."),
  tokenParams: parametersOtherThan(["grant_type", "code", "code_verifier", "refresh_token", "client_secret"]).describe(
    "More parameters for the token endpoint, such as `audience`.",
  ),
};

const identitySource = z
  .strictObject({
    url: endpoint.optional().describe("Fetched with the new access token. Left out, the verified ID token is read."),
    also: z
      .record(name, endpoint)
      .optional()
      .describe(
        "More URLs to fetch with the access token. The expressions find each reply under its name here. Default: none.",
      ),
    subject: expression.optional().describe("JMESPath to the user's permanent id."),
    email: expression.optional().describe("JMESPath to their address."),
    emailVerified: expression.optional().describe("JMESPath that is true where the provider verified the address."),
    name: expression.optional().describe("JMESPath to their display name."),
    groups: expression.optional().describe("JMESPath to a list of their groups."),
    claims: z.record(name, expression).optional().describe("JMESPath by claim name, for roles and tenants to use."),
  })
  .refine(({ url, subject }) => !url || subject, {
    path: ["subject"],
    message: "say where the reply has the user's id",
  });
export type IdentitySource = z.output<typeof identitySource>;

const oauth2 = z
  .strictObject({
    type: z.literal("oauth2"),
    ...commonSettings,
    ...oauthClient,
    discover: z
      .boolean()
      .optional()
      .describe(
        "Whether the build finds and pins the OAuth endpoints of the MCP server that uses this credential. Without a clientId, the gateway then registers itself there. False by default.",
      ),
    clientId: oauthClient.clientId
      .optional()
      .describe("The OAuth client's id. It can be left out only with `discover`."),
    clientSecret: secret.optional().describe("The OAuth client's secret; left out for a public client."),
    authorizeUrl: endpoint.optional().describe("The authorization endpoint."),
    revokeUrl: endpoint.optional().describe("The revocation endpoint, called when a link is removed."),
    authorizeParams: parametersOtherThan([
      ...["client_id", "redirect_uri", "response_type", "scope", "state", "nonce"],
      ...["code_challenge", "code_challenge_method"],
    ]).describe("More parameters for the authorization request, such as `prompt`."),
    pkce: z.boolean().default(true).describe("Switch off only for a provider that refuses PKCE parameters."),
    confinedBy: z
      .string()
      .optional()
      .describe("The token response's field that names the one tenant a link is confined to."),
    identity: z
      .array(identitySource)
      .default([])
      .describe("Where to learn who signed in; the first source that gives a subject counts."),
    trustEmail: z.boolean().default(false).describe("Count the provider's addresses as verified."),
    signIn: z.boolean().default(true).describe("False: accounts can be linked, but nobody signs in through it."),
  })
  .superRefine((value, context) => {
    const addIssue = (message: string, ...path: (string | number)[]) =>
      context.addIssue({ code: "custom", message, path });
    if (!value.clientId && (!value.discover || value.clientSecret))
      addIssue("give the text itself, or { env: NAME }", "clientId");
    if (value.issuer && value.discover) addIssue("remove either issuer or discover", "discover");
    if (value.issuer) return;
    if (!value.authorizeUrl && !value.tokenUrl && !value.discover)
      return addIssue(
        "set issuer to your provider's OpenID Connect issuer, or set authorizeUrl and tokenUrl",
        "issuer",
      );
    for (const key of ["authorizeUrl", "tokenUrl"] as const)
      if (!value[key] && !value.discover) addIssue(`set ${key}, or issuer`, key);
    for (const [index, { url }] of value.identity.entries())
      if (!url) addIssue("set url: without an issuer there is no ID token to read", "identity", index);
  });

export type OAuthCredential = z.output<typeof oauth2> & {
  /** What the build found for `discover`, besides the endpoints and scopes that it filled in. */
  discovered?: { issuer: string; sendsIssuer?: boolean; registerUrl?: string; clientAuthMethods?: string[] };
};

/** The metadata with which monban registers as a client of a discovered server (RFC 7591). */
export function registrationRequest({ discovered, scopes }: OAuthCredential, name: string, redirectUri: string) {
  const method = ["none", "client_secret_post"].find((each) => discovered?.clientAuthMethods?.includes(each));
  return {
    client_name: name,
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: method ?? "client_secret_basic",
    ...(scopes?.length && { scope: scopes.join(" ") }),
  };
}

const clientCredentials = z
  .strictObject({
    type: z.literal("clientCredentials"),
    ...commonSettings,
    ...oauthClient,
    scopes: z.array(z.string()).optional().describe("Scopes to ask for."),
    clientSecret: secret.describe("The OAuth client's secret."),
  })
  .refine(({ issuer, tokenUrl }) => issuer ?? tokenUrl, { path: ["tokenUrl"], message: "set tokenUrl, or issuer" });
export type ClientCredential = z.output<typeof clientCredentials>;

const perUserSettings = {
  perUser: z.boolean().default(false).describe("Each user enters their own on a page."),
  help: z.string().optional().describe("Shown on that page: where to get one."),
};

/** Requires exactly one of `key` (a secret that all users share) and `perUser`. */
function sharedOrPerUser(key: string) {
  return (value: { perUser: boolean } & Record<string, unknown>, context: z.RefinementCtx) => {
    if (value.perUser !== (value[key] !== undefined)) return;
    const message = value.perUser ? `remove ${key}, or perUser` : `set ${key}: { env: NAME }, or perUser: true`;
    context.addIssue({ code: "custom", message, path: [key] });
  };
}

const apiKey = z
  .strictObject({
    type: z.literal("apiKey"),
    ...commonSettings,
    ...perUserSettings,
    in: z.enum(["header", "query", "cookie"]).default("header").describe("Where the key goes."),
    name: z.string().min(1).describe("The name of that header, parameter or cookie."),
    key: secret.optional().describe("The shared key."),
    prefix: z.string().default("").describe('Text before the key, such as "Token ".'),
  })
  .superRefine(sharedOrPerUser("key"))
  .refine((value) => value.in === "query" || HEADER_NAME.test(value.name), {
    path: ["name"],
    message: "use a valid header or cookie name",
  });

const bearer = z
  .strictObject({
    type: z.literal("bearer"),
    ...commonSettings,
    ...perUserSettings,
    token: secret.optional().describe("The shared token."),
  })
  .superRefine(sharedOrPerUser("token"));

const basic = z
  .strictObject({
    type: z.literal("basic"),
    ...commonSettings,
    ...perUserSettings,
    username: identifier.optional().describe("The shared user name."),
    password: secret.optional().describe("The shared password; left out where the user name is itself the key."),
  })
  .superRefine(sharedOrPerUser("username"))
  .refine(({ perUser, password }) => !(perUser && password), {
    path: ["password"],
    message: "remove password, or perUser",
  });

const credential = z.discriminatedUnion("type", [oauth2, clientCredentials, apiKey, bearer, basic]);

export type Credential = z.output<typeof credential>;
export type StaticCredential = Exclude<Credential, OAuthCredential | ClientCredential>;

// A member is written CREDENTIAL:SUBJECT, and these prefixes already have a meaning there.
const RESERVED = ["group", "service", "monban"];

export const credentials = z
  .record(
    name.refine((text) => !RESERVED.includes(text), `choose a name other than ${RESERVED.join(", ")}`),
    credential,
  )
  .default({})
  .describe("How calls are authenticated, and where people sign in.");

export const member = z
  .string()
  .regex(
    /^(anyone|(\*|[^\s@:*]+)@[^\s@:*]+|(group@)?[a-z][\w-]*:.+)$/i,
    'use an address, "*@example.com", "group:NAME", "CREDENTIAL:SUBJECT", "CREDENTIAL:*" or anyone',
  )
  .describe('People: an address, "*@example.com", "group:NAME", "CREDENTIAL:SUBJECT", "CREDENTIAL:*" or anyone.');

export const signIn = z.strictObject({
  allow: z.array(member).default([]).describe("Who may sign in besides the owner. Nobody by default."),
  session: duration.prefault("12h").describe("How long a browser stays signed in."),
  recheck: duration
    .refine((seconds) => seconds <= 86_400, "use at most 1d")
    .prefault("12h")
    .describe("How often a person's provider is asked again for their identity and groups, at most 1d. Default: 12h."),
  maxAge: duration
    .refine((seconds) => seconds > 0, "use a duration above zero, such as 30d")
    .optional()
    .describe(
      "How long a sign-in lasts before the person's clients and tokens stop until they sign in again. Default: no limit.",
    ),
});

export const signInLimits = {
  registrationsPerHour: z.int().positive().default(100).describe("Client registrations per network address."),
  signInsPerMinute: z.int().positive().default(60).describe("Sign-in attempts per network address."),
  adminKeyFailuresPerHour: z.int().positive().default(20).describe("Wrong admin keys per network address."),
};
