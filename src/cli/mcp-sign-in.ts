// The owner's sign-in to an MCP server from the command line, so that the build can list its tools.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import * as oauth from "oauth4webapi";
import { UserError } from "../base/user-error.ts";
import type { LoadedConfig } from "../compile/config/load.ts";
import { guardedFetch, printableMessage } from "../compile/mcp/fetch.ts";
import { localVariables } from "../compile/variables.ts";
import type { Secret } from "../config/common.ts";
import { CALLBACK_PATH, type OAuthCredential, registrationRequest } from "../config/credentials.ts";
import { swapOrigin } from "../config/origins.ts";

/** The port of `monban serve`, so that a client registered by hand needs no further callback URL. */
const FIXED_PORT = 8787;
const SIGN_IN_TIMEOUT_MS = 300_000;

type Context = ReturnType<typeof contextOf>;

function contextOf({ config, folder }: LoadedConfig, credential: OAuthCredential) {
  const { discovered, tokenUrl, revokeUrl } = credential;
  const server: oauth.AuthorizationServer = {
    issuer: discovered?.issuer ?? "",
    token_endpoint: tokenUrl,
    revocation_endpoint: revokeUrl,
    registration_endpoint: discovered?.registerUrl,
    authorization_response_iss_parameter_supported: discovered?.sendsIssuer,
  };
  const send = (url: string, init: object) => guardedFetch(config.origins)(url, init);
  // `guardedFetch` has its own rule for plain http.
  const options = { [oauth.customFetch]: send, [oauth.allowInsecureRequests]: true };
  return { credential, folder, origins: config.origins, server, options };
}

function secretText(given: Secret | string, folder: string): string {
  const value = typeof given === "string" ? given : localVariables(folder)[given.env];
  if (value) return value;
  throw new UserError(`${(given as Secret).env} is not set. Set it in the environment or .dev.vars.`);
}

async function clientFor({ credential, folder, server, options }: Context, redirectUri: string) {
  const { clientId, clientSecret, clientAuth } = credential;
  const authenticate = (secret: unknown, basic: boolean) =>
    typeof secret === "string" ? (basic ? oauth.ClientSecretBasic : oauth.ClientSecretPost)(secret) : oauth.None();
  if (clientId)
    return {
      client: { client_id: secretText(clientId, folder) },
      authentication: authenticate(clientSecret && secretText(clientSecret, folder), clientAuth === "basic"),
    };
  const metadata = registrationRequest(credential, "monban's command line", redirectUri);
  const response = await oauth.dynamicClientRegistrationRequest(server, metadata, options);
  const registered = (await response.json().catch(() => ({}))) as Record<string, unknown>;
  if (!response.ok || typeof registered.client_id !== "string")
    throw new UserError(
      `The server refused to register a client (HTTP ${response.status}). Create one there, and set \`clientId\`.`,
    );
  const method = registered.token_endpoint_auth_method ?? metadata.token_endpoint_auth_method;
  return {
    client: { client_id: registered.client_id },
    authentication: authenticate(
      method === "none" ? undefined : registered.client_secret,
      method === "client_secret_basic",
    ),
  };
}

/** Resolves to the query with which the browser comes back. */
function waitForBrowser(listener: Server, state: string): Promise<URLSearchParams> {
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(new UserError("Nobody signed in within 5 minutes. Run the command again."));
    setTimeout(giveUp, SIGN_IN_TIMEOUT_MS).unref();
    listener.on("request", (request, response) => {
      const query = new URLSearchParams(request.url?.split("?").slice(1).join("?"));
      const isOurs = query.get("state") === state;
      response.writeHead(isOurs ? 200 : 404, { "content-type": "text/plain", connection: "close" });
      response.end(isOurs ? "Close this page and go back to the terminal." : "");
      if (isOurs) resolve(query);
    });
  });
}

async function signIn(context: Context, listener: Server) {
  const { credential, origins, server, options } = context;
  const { port } = listener.address() as AddressInfo;
  const redirectUri = `http://${credential.clientId ? "localhost" : "127.0.0.1"}:${port}${CALLBACK_PATH}`;
  const { client, authentication } = await clientFor(context, redirectUri);
  const [state, verifier] = [randomUUID(), oauth.generateRandomCodeVerifier()];
  const url = swapOrigin(origins, credential.authorizeUrl ?? "");
  const parameters = {
    ...credential.authorizeParams,
    response_type: "code",
    client_id: client.client_id,
    redirect_uri: redirectUri,
    scope: credential.scopes?.join(" "),
    state,
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
    code_challenge_method: "S256",
  };
  for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, value);
  console.error(`Open this page and sign in, so that monban can list the server's tools:\n  ${url}`);

  const query = oauth.validateAuthResponse(server, client, await waitForBrowser(listener, state), state);
  const more = { ...options, additionalParameters: credential.tokenParams };
  const response = await oauth.authorizationCodeGrantRequest(
    server,
    client,
    authentication,
    query,
    redirectUri,
    verifier,
    more,
  );
  const { access_token: token, refresh_token: refresh } = (await response.json().catch(() => ({}))) as Record<
    string,
    unknown
  >;
  if (!response.ok || typeof token !== "string")
    throw new UserError(`The token endpoint answered HTTP ${response.status} without a token. Run the command again.`);
  const revoke = (each: string) => oauth.revocationRequest(server, client, authentication, each, options);
  const tokens = [refresh, token].filter((each) => typeof each === "string");
  return { token, revoke: () => Promise.allSettled(tokens.map(revoke)) };
}

/** Calls `use` with an access token of the owner's. The token is stored nowhere, and is revoked where the server allows. */
export async function withOwnerToken<T>(
  loaded: LoadedConfig,
  credential: OAuthCredential,
  use: (token: string) => Promise<T>,
): Promise<T> {
  const listener = createServer().listen(credential.clientId ? FIXED_PORT : 0, "127.0.0.1");
  await once(listener, "listening").catch(() => {
    throw new UserError(`Port ${FIXED_PORT} is in use, and the sign-in comes back to it. Stop what listens there.`);
  });
  const { token, revoke } = await signIn(contextOf(loaded, credential), listener)
    .catch((error) => {
      if (error instanceof UserError) throw error;
      throw new UserError(
        `The sign-in failed (${printableMessage(error.error ?? error.message)}). Run the command again.`,
      );
    })
    .finally(() => listener.close());
  return use(token).finally(revoke);
}
