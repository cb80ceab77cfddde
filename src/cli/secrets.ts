import { randomBytes } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../base/user-error.ts";
import type { Manifest } from "../catalog/manifest.ts";
import { localVariables } from "../compile/variables.ts";
import { secretNames } from "../config/common.ts";

export const OWN_SECRETS = ["MONBAN_SECRET", "MONBAN_ADMIN_KEY"] as const;

export const newSecret = (): string => randomBytes(32).toString("base64url");

/** The names of the secrets that calls to these services need. */
export function secretsOf({ config, services }: Manifest, names: string[]): string[] {
  const used = names.map((name) => services[name]);
  return secretNames(used.map((service) => config.credentials[service?.credential ?? ""]));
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
