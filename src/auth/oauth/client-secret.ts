import type { Gateway } from "../../state/gateway.ts";
import { oauthApi } from "./server.ts";

interface ClientCredentials {
  id: string;
  secret: string;
}

/** The client's id and secret in an `Authorization` header (RFC 6749, section 2.3.1), if it holds them. */
function parseBasic(header: string): ClientCredentials | undefined {
  try {
    const decoded = atob(/^basic +(\S+)$/i.exec(header)?.[1] ?? "");
    const [, id, secret = ""] = /^([^:]+):(.*)$/.exec(decoded) ?? [];
    return id === undefined ? undefined : { id: decodeURIComponent(id), secret: decodeURIComponent(secret) };
  } catch {
    return undefined;
  }
}

/** Undefined where the header is unreadable or disagrees with the form. The library refuses such a request. */
function credentialsOf(headers: Headers, form: URLSearchParams): ClientCredentials | undefined {
  const header = headers.get("authorization");
  const credentials =
    header === null ? { id: form.get("client_id") ?? "", secret: form.get("client_secret") ?? "" } : parseBasic(header);
  const agrees = (name: string, value?: string) => form.getAll(name).every((each) => each === "" || each === value);
  return agrees("client_id", credentials?.id) && agrees("client_secret", credentials?.secret) ? credentials : undefined;
}

/**
 * Moves a token request's client id and secret to the place that the client registered, the header or the form. The
 * library accepts them only there, and real clients use the other place or both. It still checks the secret itself.
 */
export async function moveClientSecret(gateway: Gateway, headers: Headers, form: URLSearchParams): Promise<void> {
  if (!headers.has("authorization") && !form.get("client_secret")) return;
  const credentials = credentialsOf(headers, form);
  if (!credentials?.id) return;
  const { id, secret } = credentials;
  // A client whose id is the URL of a metadata document has no secret, so that document need not be fetched here.
  const client = URL.canParse(id) ? undefined : await oauthApi(gateway).lookupClient(id);
  if (client === null) return;
  if (client?.tokenEndpointAuthMethod === "client_secret_basic") {
    form.delete("client_id");
    form.delete("client_secret");
    headers.set("authorization", `Basic ${btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`)}`);
  } else {
    headers.delete("authorization");
    form.set("client_id", id);
    form.set("client_secret", secret);
  }
}
