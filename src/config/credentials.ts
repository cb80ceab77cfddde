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
  label: z.string().optional().describe("What pages and messages call the credential. By default they use its name."),
  headers: z
    .record(z.string().regex(HEADER_NAME, "use a valid header name"), secret)
    .default({})
    .describe("Further secret headers to send with every call, such as a Cloudflare Access service token."),
};

const oauthClient = {
  issuer: endpoint
    .optional()
    .describe("The URL of an OpenID Connect issuer, from which monban discovers the endpoints."),
  tokenUrl: endpoint.optional().describe("The token endpoint. It is needed unless monban discovers it."),
  clientId: identifier.describe("The OAuth client's id."),
  clientAuth: z
    .enum(["body", "basic"])
    .optional()
    .describe(
      "Whether the client secret goes in the request's body or in a Basic header. By default it goes in the header if an issuer offers that, and otherwise in the body.",
    ),
  scopes: z
    .array(z.string())
    .optional()
    .describe("The scopes to ask for. With an issuer, they are `openid`, `email` and `profile` by default."),
  tokenParams: parametersOtherThan(["grant_type", "code", "code_verifier", "refresh_token", "client_secret"]).describe(
    "Further parameters to send to the token endpoint, such as `audience`.",
  ),
};

const identitySource = z
  .strictObject({
    url: endpoint
      .optional()
      .describe("A URL that is fetched with the new access token. By default the verified ID token is read instead."),
    also: z
      .record(name, endpoint)
      .optional()
      .describe("Further URLs to fetch with the access token. The expressions find each reply under its name here."),
    subject: expression
      .optional()
      .describe("An expression that finds the person's permanent id. It is needed with `url`."),
    email: expression.optional().describe("An expression that finds the person's email address."),
    emailVerified: expression
      .optional()
      .describe("An expression that is true if the provider has verified that address."),
    name: expression.optional().describe("An expression that finds the person's display name."),
    groups: expression.optional().describe("An expression that finds the list of the person's groups."),
    claims: z
      .record(name, expression)
      .optional()
      .describe("For each claim that roles and tenants use, an expression that finds its values."),
  })
  .refine(({ url, subject }) => !url || subject, {
    path: ["subject"],
    message: "say where the reply has the user's id",
  });
export type IdentitySource = z.output<typeof identitySource>;

const oauth2 = z
  .strictObject({
    type: z.literal("oauth2").describe("Each person links their own account through OAuth, and can sign in with it."),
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
    clientSecret: secret.optional().describe("The OAuth client's secret. Leave it out for a public client."),
    authorizeUrl: endpoint.optional().describe("The authorization endpoint. It is needed unless monban discovers it."),
    revokeUrl: endpoint
      .optional()
      .describe("The revocation endpoint, which monban calls when a person unlinks their account."),
    authorizeParams: parametersOtherThan([
      ...["client_id", "redirect_uri", "response_type", "scope", "state", "nonce"],
      ...["code_challenge", "code_challenge_method"],
    ]).describe("Further parameters to send in the authorization request, such as `prompt`."),
    pkce: z
      .boolean()
      .default(true)
      .describe("Whether monban uses PKCE. Switch it off only for a provider that refuses its parameters."),
    confinedBy: z
      .string()
      .optional()
      .describe("The field of the token response that names the one tenant which a linked account can reach."),
    identity: z
      .array(identitySource)
      .default([])
      .describe("Where monban learns who signed in. The first source that gives a subject is used."),
    trustEmail: z.boolean().default(false).describe("Whether every address from this provider counts as verified."),
    signIn: z
      .boolean()
      .default(true)
      .describe("Whether people can sign in through this provider. With false, they can only link accounts."),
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
    type: z
      .literal("clientCredentials")
      .describe("The gateway gets one token for everyone, with the OAuth client credentials grant."),
    ...commonSettings,
    ...oauthClient,
    scopes: z.array(z.string()).optional().describe("The scopes to ask for."),
    clientSecret: secret.describe("The OAuth client's secret."),
  })
  .refine(({ issuer, tokenUrl }) => issuer ?? tokenUrl, { path: ["tokenUrl"], message: "set tokenUrl, or issuer" });
export type ClientCredential = z.output<typeof clientCredentials>;

const perUserSettings = {
  perUser: z
    .boolean()
    .default(false)
    .describe("Whether each person enters their own value on a page, in place of one that everyone shares."),
  help: z.string().optional().describe("Text for that page, which tells the person where to get the value."),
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
    type: z.literal("apiKey").describe("The gateway sends a key in a header, a query parameter or a cookie."),
    ...commonSettings,
    ...perUserSettings,
    in: z.enum(["header", "query", "cookie"]).default("header").describe("Where the key goes."),
    name: z.string().min(1).describe("The name of that header, parameter or cookie."),
    key: secret.optional().describe("The key that everyone shares. Give either this or `perUser`."),
    prefix: z.string().default("").describe('Text that is sent before the key, such as "Token ".'),
  })
  .superRefine(sharedOrPerUser("key"))
  .refine((value) => value.in === "query" || HEADER_NAME.test(value.name), {
    path: ["name"],
    message: "use a valid header or cookie name",
  });

const bearer = z
  .strictObject({
    type: z.literal("bearer").describe("The gateway sends a bearer token in the `Authorization` header."),
    ...commonSettings,
    ...perUserSettings,
    token: secret.optional().describe("The token that everyone shares. Give either this or `perUser`."),
  })
  .superRefine(sharedOrPerUser("token"));

const basic = z
  .strictObject({
    type: z.literal("basic").describe("The gateway sends a user name and a password, with HTTP Basic authentication."),
    ...commonSettings,
    ...perUserSettings,
    username: identifier.optional().describe("The user name that everyone shares. Give either this or `perUser`."),
    password: secret
      .optional()
      .describe("The password that everyone shares. Leave it out where the user name is itself the key."),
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
  allow: z
    .array(member)
    .default([])
    .describe(
      "Who may sign in besides the owner. Each line is an address, `*@example.com`, `group:NAME`, `group@CREDENTIAL:NAME`, `CREDENTIAL:SUBJECT`, `CREDENTIAL:*` or `anyone`.",
    ),
  session: duration.prefault("12h").describe("How long a browser stays signed in."),
  recheck: duration
    .refine((seconds) => seconds <= 86_400, "use at most 1d")
    .prefault("12h")
    .describe("How often a person's provider is asked again for their identity and groups. It can be at most 1d."),
  maxAge: duration
    .refine((seconds) => seconds > 0, "use a duration above zero, such as 30d")
    .optional()
    .describe("How long a sign-in lasts. After that, the person's clients and tokens stop until they sign in again."),
});

export const signInLimits = {
  registrationsPerHour: z
    .int()
    .positive()
    .default(100)
    .describe("How many clients one network address may register in an hour."),
  signInsPerMinute: z
    .int()
    .positive()
    .default(60)
    .describe("How many sign-ins one network address may attempt in a minute."),
  adminKeyFailuresPerHour: z
    .int()
    .positive()
    .default(20)
    .describe("How many wrong admin keys one network address may give in an hour."),
};
