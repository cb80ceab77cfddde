import { UserError } from "../../base/user-error.ts";
import { type Json, listOf, recordOf, stringOf } from "../../compile/document/parse.ts";
import type { Bundle } from "../../compile/document/references.ts";
import { entriesOf, securitySchemes } from "../../compile/operation/read.ts";

// Up to this many operations, a tool for each costs about as many tokens as the generic tools and a few look-ups.
export const MAX_OPERATION_TOOLS = 15;

function oauthCredential(
  scheme: Json,
  absolute: (url: unknown) => string | undefined,
  prefix: string,
): Json | undefined {
  const client = { clientId: { env: `${prefix}_CLIENT_ID` }, clientSecret: { env: `${prefix}_CLIENT_SECRET` } };
  const issuer = absolute(scheme.openIdConnectUrl)?.replace(/\/\.well-known\/.*/, "");
  if (issuer) return { type: "oauth2", issuer, ...client };

  const flows = scheme.flow ? { [String(scheme.flow)]: scheme } : recordOf(scheme.flows);
  const code = flows.authorizationCode ?? flows.accessCode;
  const flow = recordOf(code ?? flows.clientCredentials ?? flows.application);
  const tokenUrl = absolute(flow.tokenUrl);
  const scopes = Object.keys(recordOf(flow.scopes));
  if (!tokenUrl) return undefined;
  return {
    type: code ? "oauth2" : "clientCredentials",
    authorizeUrl: code ? absolute(flow.authorizationUrl) : undefined,
    tokenUrl,
    scopes,
    ...client,
  };
}

/** OpenAPI has no field for the word before a key, as in `Authorization: token KEY`, so documents describe it. */
function keyPrefixOf({ name, description }: Json): string | undefined {
  if (String(name).toLowerCase() !== "authorization") return undefined;
  const text = stringOf(description) ?? "";
  const [, word] =
    /\b(?:prepend|prefix|preced)\w*(?: with| by)?:? ["'`](\w+) ?["'`]/i.exec(text) ??
    /\b(Bearer|Token) [<{]/.exec(text) ??
    [];
  return word && `${word} `;
}

function credentialFor(scheme: Json, baseUrl: string, prefix: string): Json {
  const kind = String(scheme.type === "http" ? scheme.scheme : scheme.type).toLowerCase();
  if (kind === "apikey")
    return {
      type: "apiKey",
      in: scheme.in,
      name: scheme.name,
      prefix: keyPrefixOf(scheme),
      key: { env: `${prefix}_API_KEY` },
    };
  if (kind === "basic")
    return { type: "basic", username: { env: `${prefix}_USERNAME` }, password: { env: `${prefix}_PASSWORD` } };
  const absolute = (url: unknown) => (stringOf(url) ? URL.parse(String(url), `${baseUrl}/`)?.href : undefined);
  // monban runs no other OAuth flow, so the user must supply a token that was obtained elsewhere.
  return oauthCredential(scheme, absolute, prefix) ?? { type: "bearer", token: { env: `${prefix}_TOKEN` } };
}

/** Lower is better, among schemes that are accepted equally widely. */
function kindRank({ type, name }: Json): number {
  if (type === "basic") return 1;
  // Other headers, such as a one-time password or "Sudo", are often listed beside the real credential.
  return type === "apiKey" && !/auth|token|key/i.test(String(name)) ? 2 : 0;
}

/**
 * A credential for each of the document's security schemes, the best first. A key in the URL ends up in the API's
 * logs, so any other scheme that most operations accept comes before it.
 */
export function credentialsOf(bundle: Bundle, service: string, baseUrl: string): Map<string, Json> {
  const accepted = entriesOf(bundle).entries.flatMap(({ source }) =>
    listOf(recordOf(source).security ?? bundle.root.security).flatMap((choice) => Object.keys(recordOf(choice))),
  );
  const variablePrefix = service.toUpperCase().replaceAll("-", "_");
  const candidates = Object.entries(securitySchemes(bundle.root)).map(([name, reference]) => {
    const scheme = bundle.tryFollow(reference);
    return {
      name,
      credential: credentialFor(scheme, baseUrl, variablePrefix),
      uses: accepted.filter((each) => each === name).length,
      deprecated: scheme.deprecated === true || /\bdeprecated\b|非推奨/i.test(stringOf(scheme.description) ?? ""),
    };
  });
  type Candidate = (typeof candidates)[number];
  const maxUses = Math.max(...candidates.map(({ uses }) => uses));
  const isRare = ({ uses }: Candidate) => uses < maxUses / 2;
  const isInUrl = ({ credential }: Candidate) => credential.in === "query";
  candidates.sort(
    (a, b) =>
      Number(isRare(a)) - Number(isRare(b)) ||
      Number(a.deprecated) - Number(b.deprecated) ||
      Number(isInUrl(a)) - Number(isInUrl(b)) ||
      b.uses - a.uses ||
      kindRank(a.credential) - kindRank(b.credential),
  );
  return new Map(candidates.map(({ name, credential }) => [name, credential]));
}

export function chosenCredential(credentials: Map<string, Json>, scheme: string): Json | undefined {
  if (scheme === "none" || credentials.has(scheme)) return credentials.get(scheme);
  throw new UserError(`Give --auth one of: ${[...credentials.keys(), "none"].join(", ")}.`, 2);
}

export const proposedTools = (bundle: Bundle): string =>
  entriesOf(bundle).entries.length <= MAX_OPERATION_TOOLS ? "operations" : "generic";
