// `npm start`: the demo API, the gateway in front of it, and one signed-in call.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { claudeCodeLine } from "../../src/catalog/connecting.ts";
import { buildProject } from "../../src/cli/build-project.ts";
import { startRuntime } from "../../src/cli/runtime.ts";
import { DEMO_SECRETS } from "./oauth.ts";
import { startInventory, USUAL_ORIGIN } from "./service.ts";
import { signIn } from "./sign-in.ts";

const USUAL_PORT = 8787;

const inventory = await startInventory({ port: Number(new URL(USUAL_ORIGIN).port) }).catch(() => startInventory());

// The API forgets everything when it stops, so the gateway's state goes with it.
const folder = mkdtempSync(join(tmpdir(), "monban-demo-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
const config = {
  extends: [fileURLToPath(new URL("monban.yaml", import.meta.url))],
  credentials: { inventory: { issuer: inventory.origin } },
  origins: { [USUAL_ORIGIN]: inventory.origin },
};
writeFileSync(join(folder, "monban.yaml"), JSON.stringify(config));
Object.assign(process.env, DEMO_SECRETS);

const built = await buildProject(join(folder, "monban.yaml"));
const serve = (port: number) =>
  startRuntime(built, { port, stateFolder: join(folder, "state"), publicUrl: false, log: () => {} });
const { origin } = await serve(USUAL_PORT).catch(() => serve(0));
const url = `${origin}/mcp`;

const { client } = await signIn(url, { account: "manager" });
const call = { name: "api_get", arguments: { path: "/stock", select: "items[].{sku: sku, available: available}" } };
const [result] = (await client.callTool(call)).content;
await client.close();

console.log(`
Signed in as manager with the official MCP client, and called
  ${call.name} ${JSON.stringify(call.arguments)}

${JSON.stringify(JSON.parse(result?.type === "text" ? result.text : "null"), null, 2)}

monban is serving ${url}

  Claude Code:    ${claudeCodeLine({ name: "inventory", url })}
  MCP Inspector:  npx @modelcontextprotocol/inspector --transport http --server-url ${url}
  Pages:          ${origin}

Sign in as manager, or at ${url}/stock as east-clerk. Ctrl-C stops everything.`);
