import { operation, query } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";

// A draft is bound to the address that it will be sent to. That port may be taken, so the Worker's requests to it are
// diverted to a free one.
const STORED_ORIGIN = "http://127.0.0.1:18790";
const divertTo = (origin) => `{
  const realFetch = globalThis.fetch;
  globalThis.fetch = (input, init) => {
    const url = String(input.url ?? input).replace("${STORED_ORIGIN}", "${origin}");
    return realFetch(input instanceof Request ? new Request(url, input) : url, init);
  };
}`;

const LONG = "36500d";

/** The upstream and the project that a stored state belongs to. */
export async function storedProject() {
  const provider = await startProvider(({ url }) => ({
    body: url.pathname === "/tenants" ? [{ id: 1 }, { id: 2, name: "Second" }] : { done: true },
  }));
  const file = { body: { type: "string", format: "binary" }, bodyType: "application/pdf" };
  const parameters = [query("tenant"), query("memo")];
  const paths = {
    "/tenants": { get: operation() },
    "/rows": {
      get: operation({ parameters }),
      post: operation({ parameters }),
      put: operation({ parameters, ...file }),
    },
  };
  const api = { spec: "api.json", credential: "api", tenancy: "api", operations: { "/tenants": { tenantIn: false } } };
  const config = {
    signIn: { allow: ["anyone"] },
    audit: { retention: LONG },
    credentials: { api: { ...provider.credential, tokenUrl: `${STORED_ORIGIN}/token` } },
    roles: { controller: {} },
    tenants: { api: { in: ["query.tenant"], list: [{ service: "api", operation: "/tenants", rows: "@" }] } },
    services: { api: { ...api, approval: { expires: LONG, record: false } } },
  };
  const files = { "api.json": openApi(STORED_ORIGIN, paths) };
  return { provider, options: { config, files, prelude: divertTo(provider.origin) } };
}
