import type { RuntimeConfig } from "../../catalog/format.ts";
import { CALLBACK_PATH } from "../../config/credentials.ts";

export function callbackLines({ credentials }: Pick<RuntimeConfig, "credentials">, origin: string): string[] {
  const names = Object.keys(credentials).filter((name) => credentials[name]?.type === "oauth2");
  return names.length > 0
    ? [`\nRegister this callback URL in the OAuth app of ${names.join(" and ")}:\n  ${origin}${CALLBACK_PATH}`]
    : [];
}
