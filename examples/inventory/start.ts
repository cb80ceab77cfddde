// `npm start`: the demo API, the gateway in front of it, and two scripts of a signed-in client.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { claudeCodeLine } from "../../src/catalog/connecting.ts";
import { buildProject } from "../../src/cli/build-project.ts";
import { startRuntime } from "../../src/cli/runtime.ts";
import { DEMO_SECRETS } from "./oauth.ts";
import { startInventory, USUAL_ORIGIN } from "./service.ts";
import { RESERVE_SCRIPT, STOCK_SCRIPT } from "./showcase.ts";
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
  // One address is enough here, because the clerk's role gives them only the narrow tool at /mcp too.
  servers: { stock: false },
};
writeFileSync(join(folder, "monban.yaml"), JSON.stringify(config));
Object.assign(process.env, DEMO_SECRETS);

const built = await buildProject(join(folder, "monban.yaml"));
const serve = (port: number) =>
  startRuntime(built, { port, stateFolder: join(folder, "state"), publicUrl: false, log: () => {} });
const { origin } = await serve(USUAL_PORT).catch(() => serve(0));
const url = `${origin}/mcp`;

const { client } = await signIn(url, { account: "head-office" });
async function run(code: string) {
  const [result] = (await client.callTool({ name: "run", arguments: { code } })).content;
  return JSON.parse(result?.type === "text" ? result.text : "null");
}
const stock = await run(STOCK_SCRIPT);
const plan = await run(RESERVE_SCRIPT);
await client.close();
const approval = plan.error?.approval;
if (!approval) throw new Error(`The second script made no plan: ${JSON.stringify(plan)}`);

const indented = (text: string) => text.replace(/^/gm, "    ");
console.log(`
The official MCP client signed in as head-office, and sent two scripts to the tool "run".

1. How much stock does each company have?

${indented(STOCK_SCRIPT)}

${indented(JSON.stringify(stock, null, 2))}

2. Set aside a tenth of the east warehouses' stock for the spring fair.

${indented(RESERVE_SCRIPT)}

   Nothing has been sent. The script's ${approval.steps} writes are one plan, which waits for you.
   Open this page, sign in as head-office, and press "Approve and send":

    ${approval.url}
${(plan.warnings ?? []).map((warning: string) => `warning: ${warning}\n`).join("")}
monban is serving ${url}

  Claude Code:    ${claudeCodeLine({ name: "inventory", url })}
  MCP Inspector:  npx @modelcontextprotocol/inspector --transport http --server-url ${url}
  Pages:          ${origin}

Sign in as head-office or manager, or as east-clerk to get one narrow tool. Ctrl-C stops everything.`);
