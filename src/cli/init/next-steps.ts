import type { RuntimeConfig } from "../../catalog/format.ts";
import { isDiscovered } from "../../compile/mcp/credentials.ts";
import { secretNames } from "../../config/common.ts";
import { CALLBACK_PATH } from "../../config/credentials.ts";
import type { Config } from "../../config/schema.ts";

export function callbackLines({ credentials }: Pick<RuntimeConfig, "credentials">, origin: string): string[] {
  const names = Object.entries(credentials).flatMap(([name, each]) =>
    each.type === "oauth2" && each.clientId ? [name] : [],
  );
  return names.length > 0
    ? [`\nRegister this callback URL in the OAuth app of ${names.join(" and ")}:\n  ${origin}${CALLBACK_PATH}`]
    : [];
}

/** `setup` holds the commands that must come first, such as `cd` and `npm install`. */
export function nextSteps(config: Config, setup: string[]): string[] {
  const secrets = secretNames(config.credentials);
  // With --no, npx runs only a monban that is installed. The package of that name on npm is another project's.
  const monban = "npx --no monban";
  const selfHosted = [`${monban} serve     # a project with allowHttp cannot be deployed`];
  const deployed = [
    `${monban} deploy    # prints the Worker's address`,
    ...secrets.map((name) => `npx wrangler secret put ${name}`),
    `${monban} connect claude-code`,
  ];
  const commands = [
    ...setup,
    ...(Object.values(config.credentials).some(isDiscovered)
      ? [`${monban} update --sign-in    # lists the MCP server's tools`]
      : []),
    `${monban} doctor    # tries it on this machine${secrets.length > 0 ? `, with ${secrets.join(", ")} in .dev.vars` : ""}`,
    ...(config.allowHttp.length > 0 ? selfHosted : deployed),
  ];
  return [
    ...callbackLines(config, "https://YOUR-WORKER").map(
      (line) => `${line}\n  (to try it here: http://localhost:8787${CALLBACK_PATH})`,
    ),
    "\nNext:",
    ...commands.map((command) => `  ${command}`),
  ];
}
