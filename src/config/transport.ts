import { z } from "zod";
import { isTimeZone } from "../base/time-zone.ts";
import { duration, expression, name, parseDuration } from "./common.ts";
import { isSecure } from "./origins.ts";

const RATE = /^([1-9]\d*)\/([1-9]\d*)?(s|m|h|d)$/;
const RATE_HINT = "use a rate such as 10/s, 30/m, 1500/h, 3000/d or 100/15m";

const rate = z
  .string(RATE_HINT)
  .regex(RATE, RATE_HINT)
  .transform((text) => {
    const [, count, amount = "1", unit] = RATE.exec(text) ?? [];
    return { count: Number(count), seconds: parseDuration(`${amount}${unit}`) as number };
  });

const rates = z.union([rate, z.array(rate)], RATE_HINT);

const pace = z.strictObject({
  rate: rates
    .optional()
    .describe("The most requests that may go to this service in any window, such as `[30/m, 1500/h]`."),
  quotas: z
    .record(name, rates)
    .optional()
    .describe("Further rates by name. All operations in one queue that name a quota count against it together."),
  gap: duration.optional().describe("Sends one request at a time, with this pause after each reply ends."),
  per: z
    .enum(["gateway", "tenant", "user"])
    .optional()
    .describe(
      "Whether the whole gateway shares one queue, or each tenant or user has their own. The default is gateway.",
    ),
  queue: name.optional().describe("Services that name one queue share its gap and quotas."),
  backoff: duration
    .optional()
    .describe(
      "How long everyone waits after the upstream throttles a request without naming a time. The default is 2s.",
    ),
});

const cacheRule = z.strictObject({
  when: expression
    .optional()
    .describe(
      "The rule matches requests for which this expression over `path`, `query`, `headers` and `body` is true. `$today` is the date as YYYY-MM-DD.",
    ),
  timeZone: z
    .string()
    .refine(isTimeZone, "use a time zone such as Asia/Tokyo")
    .optional()
    .describe("The time zone of `$today`. The default is UTC."),
  for: duration.describe("How long the reply to a matching request is kept."),
});

const RESERVED_HEADER = /^(authorization|cookie|host|content-length|content-type|transfer-encoding|connection)$/i;

const headers = z
  .record(
    z.string().regex(/^[\w-]+$/, "use a header name"),
    z.union([z.string().regex(/^[ -~]*$/, "use printable ASCII"), z.number(), z.boolean()]),
  )
  .superRefine((table, context) => {
    for (const key of Object.keys(table).filter((key) => RESERVED_HEADER.test(key))) {
      const message = "monban sets this header itself; a secret belongs under credentials";
      context.addIssue({ code: "custom", path: [key], message });
    }
  });

const callerHeader = z
  .string()
  .regex(/^[\w-]+$/, "use a header name")
  .refine((name) => !RESERVED_HEADER.test(name) && !/^(mcp-.*|accept)$/i.test(name), "monban sets this header itself");

function isRedirectTarget(text: string): boolean {
  const url = URL.parse(text);
  return text === "self" || (url?.origin === text && !text.includes("*") && isSecure(url));
}

export const transportSettings = {
  timeout: duration
    .refine((seconds) => seconds > 0 && seconds <= 50, "use more than 0s and at most 50s, the limit of a whole call")
    .optional()
    .describe("How long one request may take, with its whole reply. It can be at most 50s. The default is 30s."),
  retries: z
    .int()
    .min(0)
    .max(5)
    .optional()
    .describe("How many times a failed read is tried again, from 0 to 5. The default is 2."),
  headers: headers
    .optional()
    .describe("Constant headers that are sent with every request. No argument can replace them."),
  callerHeader: z
    .union([z.literal(false), callerHeader], "use a header name such as X-Monban-User, or false")
    .optional()
    .describe(
      "The name of a header that tells the upstream who is calling, such as X-Monban-User. No argument can set it. By default none is sent.",
    ),
  redirects: z
    .array(z.string().refine(isRedirectTarget, "use self, or an https origin with no path or wildcard"))
    .optional()
    .describe("The origins that a read may be redirected to. `self` is the API's own."),
  pace: z
    .union([z.literal(false), pace])
    .optional()
    .describe("Limits how fast requests leave. `false` switches a preset's pacing off."),
  cache: z
    .union([z.literal(false), duration, z.array(cacheRule)], "use a duration such as 15m, a list of rules, or false")
    .optional()
    .describe(
      "How long a read's reply is kept, or a list of rules of which the first that matches decides. `false` switches a preset's cache off.",
    ),
  emptyBody: z
    .enum(["chunked", "none"])
    .optional()
    .describe(
      "How a PUT or DELETE without a body is sent. By default it has an empty chunked body, or {} if the upstream refuses that. With chunked, {} is never sent. With none, it has no body, and the runtime may repeat it on a broken connection.",
    ),
  fileFields: z
    .array(z.string().regex(/^body(\.[^.]+)*$/, "name a field of the body, such as body.file.content"))
    .optional()
    .describe("Body fields that hold a file as base64 although the document calls them plain strings."),
};

const bytes = (max: number) => z.int().positive().max(max);

export const transportLimits = {
  replyBytes: bytes(30_000_000)
    .default(10_000_000)
    .describe("How many bytes an upstream's reply may have before it is abandoned. It can be at most 30 million."),
  inlineFileBytes: bytes(3_000_000)
    .default(1_000_000)
    .describe("How many bytes a file inside a tool call or its result may have. It can be at most 3 million."),
  uploadBytes: bytes(64 * 2 ** 20)
    .default(20_000_000)
    .describe("How many bytes an upload, or all the files of one request, may have. It can be at most 64 MiB."),
};
