import { Command } from "commander";
import { admin, gatewayAt } from "../admin.ts";
import { example, urlOption } from "../options.ts";
import { printable } from "../terminal.ts";

interface ListedToken {
  id: string;
  user: string;
  label: string;
  scopes: string[];
  roles?: string[];
  servers?: string[];
  expiresAt: string;
  lastUsedAt?: string;
}

const gatewayOption = () => urlOption("the gateway's address").makeOptionMandatory();
/** Parses a flag that may be repeated, or hold several values joined by commas. */
const parseList = (text: string, before: string[] = []) => [...before, ...text.split(/[\s,]+/).filter(Boolean)];

const create = new Command("create")
  .description("print a new agent token for a service identity")
  .addOption(gatewayOption())
  .requiredOption("--user <name>", "the service identity, which the owner sponsors")
  .option("--scope <scopes>", "its scopes: mcp:read, mcp:write or both (default: mcp:read)", parseList)
  .option("--role <names>", "its roles; without any, it reaches every service", parseList)
  .option("--server <names>", "the only servers that accept it; /mcp is named default", parseList)
  .option("--tenant <id>", "the only tenant that it reaches")
  .option("--api-scope <scopes>", "only operations whose `security` these satisfy", parseList)
  .option("--expires <duration>", "how long the token lasts, such as 12h or 365d", "90d")
  .addHelpText("after", example("monban token create --url https://monban.example.com --user reports --role viewer"))
  .action(async ({ url, user, scope: scopes, role: roles, server: servers, tenant, apiScope: apiScopes, expires }) => {
    const { token } = await admin<{ token: string }>(gatewayAt(url), "POST", "/tokens", {
      user,
      scopes,
      roles,
      servers,
      tenant,
      apiScopes,
      expires,
    });
    console.log(token);
  });

const list = new Command("list")
  .description("list everyone's agent tokens")
  .addOption(gatewayOption())
  .option("--json", "print JSON")
  .addHelpText("after", example("monban token list --url https://monban.example.com"))
  .action(async ({ url, json }) => {
    const { tokens } = await admin<{ tokens: ListedToken[] }>(gatewayAt(url), "GET", "/tokens");
    if (json) return console.log(JSON.stringify(tokens));
    const rows = tokens.map(({ id, user, label, scopes, roles, servers, expiresAt, lastUsedAt }) => [
      id,
      user,
      label,
      scopes,
      roles ?? "-",
      servers ?? "all",
      expiresAt,
      lastUsedAt ?? "never",
    ]);
    for (const row of [["ID", "USER", "LABEL", "SCOPES", "ROLES", "SERVERS", "EXPIRES", "LAST USED"], ...rows])
      console.log(row.map((cell) => printable(String(cell))).join("\t"));
  });

const revoke = new Command("revoke")
  .description("revoke an agent token; it stops working everywhere within 30 s")
  .argument("<id>", "its id from the list, or the token itself")
  .addOption(gatewayOption())
  .addHelpText("after", example("monban token revoke 3f9a1c0b7d2e4f60 --url https://monban.example.com"))
  .action(async (given: string, { url }) => {
    const id = given.split("_")[2] ?? given;
    await admin(gatewayAt(url), "DELETE", `/tokens/${encodeURIComponent(id)}`);
    console.log(`Revoked ${id}.`);
  });

export const command = new Command("token")
  .description("create, list and revoke agent tokens, with MONBAN_ADMIN_KEY from the environment")
  .addHelpText("after", example("monban token create --url https://monban.example.com --user reports"))
  .addCommand(create)
  .addCommand(list)
  .addCommand(revoke);
