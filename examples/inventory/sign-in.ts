import {
  Client,
  type OAuthClientProvider,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { Browser, type Fields } from "./browser.ts";

/** Read from a redirect, and never contacted. */
export const REDIRECT_URL = "http://127.0.0.1:1/callback";

type Saved<Method extends "tokens" | "clientInformation"> = Awaited<ReturnType<OAuthClientProvider[Method]>>;

/** An OAuth client that keeps everything in memory, and fills in the sign-in pages itself. */
export function oauthClient(fields: Fields, browser = new Browser(REDIRECT_URL), redirectUrl = REDIRECT_URL) {
  const state: {
    client?: Saved<"clientInformation">;
    tokens?: Saved<"tokens">;
    discovery?: Parameters<NonNullable<OAuthClientProvider["saveDiscoveryState"]>>[0];
    verifier: string;
    answer: URLSearchParams;
  } = { verifier: "", answer: new URLSearchParams() };
  const provider: OAuthClientProvider = {
    redirectUrl,
    clientMetadata: {
      client_name: "monban demo",
      redirect_uris: [redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      token_endpoint_auth_method: "none",
    },
    clientInformation: () => state.client,
    saveClientInformation: (client) => void Object.assign(state, { client }),
    tokens: () => state.tokens,
    saveTokens: (tokens) => void Object.assign(state, { tokens }),
    discoveryState: () => state.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(state, { discovery }),
    codeVerifier: () => state.verifier,
    saveCodeVerifier: (verifier) => void Object.assign(state, { verifier }),
    async redirectToAuthorization(url) {
      const page = await browser.walk(url, fields);
      if (page.status !== 0) throw new Error(`Sign-in ended at ${page.url.pathname} with HTTP ${page.status}`);
      state.answer = page.url.searchParams;
    },
  };
  return { provider, state, browser };
}

/** The official client, taken through registration, consent and the upstream's sign-in. */
export async function signIn(url: string, fields: Fields = {}, browser?: Browser, redirectUrl?: string) {
  const oauth = oauthClient(fields, browser, redirectUrl);
  const newClient = () => new Client({ name: "monban demo", version: "1" }, { versionNegotiation: { mode: "auto" } });
  const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider: oauth.provider });
  const first = newTransport();
  await newClient()
    .connect(first)
    .catch((error) => {
      if (!(error instanceof UnauthorizedError)) throw error;
    });
  await first.finishAuth(oauth.state.answer);
  const client = newClient();
  await client.connect(newTransport());
  return { client, ...oauth };
}
