import { z } from "zod";

/** Services, servers, roles and the like: safe in a URL, a tool name and a file name. */
export const name = z
  .string()
  .regex(/^[a-z][a-z0-9_-]{0,31}$/i, "use up to 32 letters, digits, _ or -, a letter first");

export const secret = z
  .strictObject({ env: z.string().regex(/^[A-Za-z_]\w*$/, "name an environment variable, such as API_KEY") })
  .describe("A secret, given by the name of its variable.");
export type Secret = z.output<typeof secret>;

export const selector = z
  .string()
  .min(1)
  .describe('Operations: an operation id, "GET /items/{id}", "DELETE *", "/admin/*" or "tag:Items".');

const SECONDS_IN = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };
const DURATION = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/;

/** `90d` in seconds; undefined for text that is no duration. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit] = DURATION.exec(text) ?? [];
  return amount === undefined ? undefined : Number(amount) * SECONDS_IN[unit as keyof typeof SECONDS_IN];
}

const DURATION_HINT = "use a duration such as 500ms, 30s, 15m, 12h or 90d";

/** Written with a unit, read as seconds. */
export const duration = z
  .string(DURATION_HINT)
  .regex(DURATION, DURATION_HINT)
  .transform((text) => parseDuration(text) as number);
