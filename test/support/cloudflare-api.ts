import { randomUUID } from "node:crypto";
import { startUpstream } from "./upstream.ts";

const refuse = (status, code, message) => ({
  status,
  body: { success: false, errors: [{ code, message }], result: null },
});
const accept = (result) => ({ body: { success: true, errors: [], messages: [], result } });
const NO_WORKER = refuse(404, 10007, "This Worker does not exist on your account.");
const UPLOAD_TOKEN = `e30.${Buffer.from('{"exp":4102444800}').toString("base64url")}.unsigned`;

/**
 * One Cloudflare account on loopback, as far as `wrangler deploy` and `wrangler secret` use it. As in the real API, an
 * upload replaces a Worker's bindings, secrets are never read back, and a KV namespace's title is unique.
 * `account.failing` is a pattern of "METHOD /path" to refuse.
 */
export async function startCloudflare() {
  const account = { workers: new Map(), namespaces: [], versions: new Map(), failing: undefined };
  const withoutValues = ({ bindings }) =>
    bindings.map((binding) => (binding.type === "secret_text" ? { ...binding, text: undefined } : binding));

  function activate(name, { bindings, keep_bindings = [], migrations }) {
    const old = account.workers.get(name) ?? { bindings: [] };
    const merged = new Map(old.bindings.filter(({ type }) => keep_bindings.includes(type)).map((b) => [b.name, b]));
    for (const binding of bindings)
      merged.set(
        binding.name,
        binding.type === "inherit" ? old.bindings.find((b) => b.name === binding.name) : binding,
      );
    account.workers.set(name, { bindings: [...merged.values()], migration: migrations?.new_tag ?? old.migration });
  }

  async function saveVersion({ bytes, headers }) {
    const form = await new Response(bytes, { headers: { "content-type": headers["content-type"] } }).formData();
    const id = randomUUID();
    account.versions.set(id, JSON.parse(await new Response(form.get("metadata")).text()));
    return { id, deployment_id: id, resources: { script: {} } };
  }

  async function answerForWorker(route, name, request) {
    if (route === "POST scripts/assets-upload-session") return accept({ jwt: UPLOAD_TOKEN, buckets: [] });
    if (route === "PUT scripts") {
      const version = await saveVersion(request);
      activate(name, account.versions.get(version.id));
      return accept(version);
    }
    const worker = account.workers.get(name);
    if (!worker) return NO_WORKER;
    const subdomain = { enabled: true, previews_enabled: true, url: `https://${name}.example.workers.dev` };
    switch (route) {
      case "POST scripts/versions":
        return accept(await saveVersion(request));
      case "POST scripts/deployments":
        activate(name, account.versions.get(JSON.parse(request.text).versions[0].version_id));
        return accept({ id: randomUUID() });
      case "GET scripts/deployments":
        return accept({ deployments: [{ versions: [{ version_id: "live", percentage: 100 }] }] });
      case "GET scripts/versions/live":
        return accept({ resources: { bindings: withoutValues(worker) } });
      case "GET scripts/secrets":
        return accept(withoutValues(worker).filter(({ type }) => type === "secret_text"));
      case "GET scripts/settings":
      case "PATCH scripts/script-settings":
        return accept({ bindings: withoutValues(worker) });
      case "GET services":
        return accept({
          default_environment: { environment: "production", script: { migration_tag: worker.migration } },
        });
      case "GET workers":
        return accept({ subdomain });
      case "GET scripts/subdomain":
      case "POST scripts/subdomain":
        return accept(subdomain);
    }
  }

  async function answer(request) {
    const path = request.url.pathname.replace(/^\/client\/v4\/accounts\/\w+/, "");
    const route = `${request.method} ${path}`;
    if (account.failing?.test(route)) return refuse(400, 10000, "The account does not allow this.");
    if (route === "GET /workers/subdomain") return accept({ subdomain: "example" });
    if (route === "GET /storage/kv/namespaces") return accept(account.namespaces);
    if (route === "POST /storage/kv/namespaces") {
      const { title } = JSON.parse(request.text);
      if (account.namespaces.some((each) => each.title === title))
        return refuse(400, 10014, "a namespace with this account ID and title already exists");
      account.namespaces.push({ id: randomUUID().replaceAll("-", ""), title });
      return accept(account.namespaces.at(-1));
    }
    const [, kind, name, rest] = /^\/workers\/(\w+)\/([^/]+)(.*)$/.exec(path) ?? [];
    const reply = name && (await answerForWorker(`${request.method} ${kind}${rest}`, name, request));
    return reply || refuse(404, 7003, `No route for ${route}`);
  }

  const { origin, stop } = await startUpstream(answer);
  const variables = {
    CLOUDFLARE_API_BASE_URL: `${origin}/client/v4`,
    CLOUDFLARE_API_TOKEN: "a-token",
    CLOUDFLARE_ACCOUNT_ID: "0".repeat(32),
  };
  return { account, variables, stop };
}
