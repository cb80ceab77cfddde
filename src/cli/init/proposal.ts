import { UserError } from "../../base/user-error.ts";
import { type Json, listOf, recordOf, stringOf } from "../../compile/document/parse.ts";
import type { Bundle } from "../../compile/document/references.ts";
import { entriesOf, securitySchemes } from "../../compile/operation/read.ts";

// Up to here, a tool for each operation costs about as much as the generic tools and a few look-ups.
const MAX_OPERATION_TOOLS = 15;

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

function credentialFor(scheme: Json, baseUrl: string, prefix: string): Json {
  const kind = String(scheme.type === "http" ? scheme.scheme : scheme.type).toLowerCase();
  if (kind === "apikey") return { type: "apiKey", in: scheme.in, name: scheme.name, key: { env: `${prefix}_API_KEY` } };
  if (kind === "basic")
    return { type: "basic", username: { env: `${prefix}_USERNAME` }, password: { env: `${prefix}_PASSWORD` } };
  const absolute = (url: unknown) => (stringOf(url) ? URL.parse(String(url), `${baseUrl}/`)?.href : undefined);
  // Of any other flow, a token that was obtained elsewhere is what can be used.
  return oauthCredential(scheme, absolute, prefix) ?? { type: "bearer", token: { env: `${prefix}_TOKEN` } };
}

/** A credential for each of the document's security schemes, the one that most operations accept first. */
export function credentialsOf(bundle: Bundle, service: string, baseUrl: string): Map<string, Json> {
  const uses = entriesOf(bundle).entries.flatMap(({ source }) =>
    listOf(recordOf(source).security ?? bundle.root.security).flatMap((choice) => Object.keys(recordOf(choice))),
  );
  const count = (name: string) => uses.filter((each) => each === name).length;
  const schemes = Object.entries(securitySchemes(bundle.root)).sort(([a], [b]) => count(b) - count(a));
  const prefix = service.toUpperCase().replaceAll("-", "_");
  return new Map(schemes.map(([name, scheme]) => [name, credentialFor(bundle.tryFollow(scheme), baseUrl, prefix)]));
}

export function chosenCredential(credentials: Map<string, Json>, scheme: string): Json | undefined {
  if (scheme === "none" || credentials.has(scheme)) return credentials.get(scheme);
  throw new UserError(`Give --auth one of: ${[...credentials.keys(), "none"].join(", ")}.`, 2);
}

export const proposedTools = (bundle: Bundle): string =>
  entriesOf(bundle).entries.length <= MAX_OPERATION_TOOLS ? "operations" : "generic";
