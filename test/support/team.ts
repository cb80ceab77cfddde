import { integer, object, operation, parameter, string } from "./document.ts";
import { ADMIN_KEY, openApi } from "./project.ts";
import { startProvider } from "./provider.ts";
import { serve, untilEnd } from "./suite.ts";

/** A gateway with two services behind roles, and a provider at which `provider.user` signs in as NAME@example.com. */
export async function serveTeam(more = {}) {
  const provider = untilEnd(await startProvider());
  const received = { writes: [], notices: [] };
  provider.open = ({ method, url, text }) => {
    if (url.pathname === "/notify") received.notices.push(JSON.parse(text).text);
    else if (method !== "GET") received.writes.push(url.pathname);
    return { body: { id: 1 } };
  };
  const body = object({ memo: string });
  const paths = {
    "/notes": { get: operation(), post: operation({ body }) },
    "/notes/{id}": { put: operation({ parameters: [parameter("path", "id", integer)], body }) },
    "/pings": { post: operation({ body }) },
    "/files": {
      post: operation({
        body: object({ file: { type: "string", format: "binary" } }),
        bodyType: "multipart/form-data",
      }),
    },
  };
  const config = {
    limits: { signInsPerMinute: 100_000 },
    signIn: { allow: ["staff:bob", "staff:cy"] },
    credentials: { staff: { ...provider.credential, trustEmail: true }, own: { type: "bearer", perUser: true } },
    roles: {
      clerk: { members: ["staff:bob", "staff:cy"], services: ["notes", "diary"] },
      controller: {},
      robot: {
        services: ["notes"],
        operations: ["POST /pings", "PUT /notes/{id}"],
        arguments: { memo: ["ping"] },
        writes: "allow",
      },
      pager: { services: ["pager"] },
    },
    services: {
      notes: { spec: "api.json", operations: { "PUT /notes/{id}": { approval: { by: "other", role: "controller" } } } },
      pager: { spec: "api.json", writes: "allow" },
      diary: { spec: "api.json", credential: "own" },
    },
    ...more,
  };
  const secrets = { NOTIFY_URL: `${provider.origin}/notify` };
  const gateway = await serve({ config, secrets, files: { "api.json": openApi(provider.origin, paths) } });

  /** What the command line sends. A refusal is thrown with its message. */
  async function admin(path, change) {
    const init = change && { method: "POST", body: JSON.stringify(change) };
    const response = await fetch(`${gateway.origin}/admin${path}`, {
      ...init,
      headers: { authorization: `Bearer ${ADMIN_KEY}` },
    });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.message);
    return answer;
  }
  return { gateway, provider, admin, ...received };
}
