import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { UserError } from "../base/user-error.ts";
import type { Manifest } from "../catalog/manifest.ts";

export const OWN_SECRETS = ["MONBAN_SECRET", "MONBAN_ADMIN_KEY"] as const;

export const newSecret = (): string => randomBytes(32).toString("base64url");

/** Every variable that a piece of configuration names with `{ env: NAME }`. */
export function secretNames(config: unknown): string[] {
  if (typeof config !== "object" || config === null) return [];
  if ("env" in config && typeof config.env === "string") return [config.env];
  return [...new Set(Object.values(config).flatMap(secretNames))];
}

/** The variables that calls to these services need. */
export function secretsOf({ config, services }: Manifest, names: string[]): string[] {
  const used = names.map((name) => services[name]);
  return secretNames(used.map((service) => [service?.settings, config.credentials[service?.credential ?? ""]]));
}

/** The environment, over `.dev.vars` in `folder`. */
export function localVariables(folder: string): Record<string, string | undefined> {
  const file = join(folder, ".dev.vars");
  const saved = existsSync(file) ? parseEnv(new TextDecoder().decode(readFileSync(file))) : {};
  return { ...saved, ...Object.fromEntries(Object.entries(process.env).filter(([, value]) => value)) };
}

/** Generates whichever of the gateway's own secrets is missing into `.dev.vars`, which is never deployed. */
export function ensureLocalSecrets(folder: string): void {
  const variables = localVariables(folder);
  for (const name of OWN_SECRETS) {
    const value = variables[name];
    if (!value) appendFileSync(join(folder, ".dev.vars"), `\n${name}=${newSecret()}\n`, { mode: 0o600 });
    else if (value.length < 32)
      throw new UserError(
        `${name} has ${value.length} characters. Give it 32 or more, or unset it to have one generated.`,
      );
  }
}
