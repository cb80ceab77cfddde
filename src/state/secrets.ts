/** The Worker's secrets. Stores take this and not `Env`, which names the objects that hold those stores. */
export interface Secrets {
  MONBAN_SECRET: string;
  MONBAN_ADMIN_KEY: string;
}

/** A secret that configuration names, or undefined where it is not set. */
export function readSecret(env: Secrets, name: string): string | undefined {
  const value = (env as unknown as Record<string, unknown>)[name];
  return typeof value === "string" && value !== "" ? value : undefined;
}
