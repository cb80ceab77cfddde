import { operation, query } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";

// A draft is bound to the address that it will be sent to.
const PORT = 18_790;
export const LONG = "3650d";

/** The upstream and the project that a stored state belongs to. */
export async function storedProject() {
  const provider = await startProvider(
    ({ url }) => ({
      body: url.pathname === "/tenants" ? [{ id: 1 }, { id: 2, name: "Second" }] : { done: true },
    }),
    PORT,
  );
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
    credentials: { api: provider.credential },
    tenants: { api: { in: ["query.tenant"], list: [{ service: "api", operation: "/tenants", rows: "@" }] } },
    services: { api: { ...api, approval: { expires: LONG, record: false } } },
  };
  return { provider, options: { config, files: { "api.json": openApi(provider.origin, paths) } } };
}
