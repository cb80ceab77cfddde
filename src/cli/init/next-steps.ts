import type { RuntimeConfig } from "../../catalog/format.ts";
import { secretNames } from "../../config/common.ts";
import { CALLBACK_PATH } from "../../config/credentials.ts";
import type { Config } from "../../config/schema.ts";

export function callbackLines({ credentials }: Pick<RuntimeConfig, "credentials">, origin: string): string[] {
  const names = Object.keys(credentials).filter((name) => credentials[name]?.type === "oauth2");
  return names.length > 0
    ? [`\nRegister this callback URL in the OAuth app of ${names.join(" and ")}:\n  ${origin}${CALLBACK_PATH}`]
    : [];
}

export function nextSteps(config: Config, installed: boolean): string[] {
  const secrets = secretNames(config.credentials).map((name) => `  npx wrangler secret put ${name}`);
  return [
    ...callbackLines(config, "https://YOUR-WORKER").map(
      (line) => `${line}\n  (to try it here: http://localhost:8787${CALLBACK_PATH})`,
    ),
    "\nNext:",
    ...(installed ? [] : ["  npm install"]),
    `  npx monban doctor    # tries it on this machine${secrets.length > 0 ? ", with the secrets below in .dev.vars" : ""}`,
    "  npx monban deploy    # prints the Worker's address",
    ...secrets,
    "  npx monban connect claude-code",
  ];
}
