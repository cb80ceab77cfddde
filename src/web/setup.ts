import type { Env } from "../state/env.ts";

const SECRETS = ["MONBAN_SECRET", "MONBAN_ADMIN_KEY"] as const;

export function refuseWithoutSecrets(env: Partial<Env>): Response | undefined {
  const missing = SECRETS.filter((name) => (env[name]?.length ?? 0) < 32);
  if (missing.length === 0) return undefined;
  const message = `monban is not set up: ${missing.join(" and ")} must be set to 32 characters or more.
In the project's folder, run "npx --no monban deploy", or "npx wrangler secret put NAME" for each.\n`;
  return new Response(message, { status: 503 });
}

/** Tokens must not cross a network in the clear. This also stops a hostile name that resolves to loopback. */
export function refusePlainHttp(): Response {
  const message =
    'monban answers only over https, or at localhost. Behind a reverse proxy, run "npx --no monban serve --public-url ORIGIN".\n';
  return new Response(message, { status: 403 });
}
