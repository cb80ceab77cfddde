import { z } from "zod";
import { duration, expression, fieldPath, template } from "./common.ts";

const status = z.union([z.int().min(200).max(599), z.enum(["2xx", "3xx", "4xx", "5xx"])]);

const outcomeRule = z.strictObject({
  status: z
    .union([status, z.array(status)])
    .optional()
    .describe("The rule matches replies with this HTTP status, or with one of a list."),
  contentType: z
    .string()
    .optional()
    .describe("The rule matches replies whose media type contains this text, such as `html`."),
  when: expression.optional().describe("The rule matches replies for which this expression is true."),
  text: z.string().optional().describe("The rule matches replies that contain this text."),
  outcome: z
    .enum(["ok", "empty", "upstream_auth", "upstream_rejected", "rate_limited", "upstream_failure"])
    .describe("The outcome or error type that a matching reply gets."),
  refresh: z.boolean().optional().describe("Whether monban should get a new access token and try once more."),
  retryAfter: duration.optional().describe("How long to wait, if the upstream does not say."),
  advice: z.string().optional().describe("Text that is added to the error, in any language."),
});
export type OutcomeRule = z.output<typeof outcomeRule>;

const paging = z.strictObject({
  style: z
    .enum(["offset", "page", "cursor", "link"])
    .optional()
    .describe("How a request names its page. By default it is detected from the document."),
  parameter: z
    .string()
    .optional()
    .describe("The query parameter, OBJECT.FIELD in the query, or body.FIELD that says where a page starts."),
  size: z.string().optional().describe("The parameter that says how many rows a page has, named like `parameter`."),
  defaultSize: z
    .int()
    .positive()
    .optional()
    .describe("How many rows a page has when no size is sent. By default it is the size parameter's default."),
  maxSize: z
    .int()
    .positive()
    .optional()
    .describe("The page size to ask for when reading many pages. By default it is the size parameter's maximum."),
  first: z.int().min(0).optional().describe("The first offset (0 by default) or page (1 by default)."),
  next: expression.optional().describe("An expression that finds the next cursor, or the next URL for the link style."),
  more: expression.optional().describe("An expression that is true if more rows follow, and false if none do."),
  total: expression.optional().describe("An expression that finds the number of rows in all pages."),
  pageCount: expression.optional().describe("An expression that finds the number of pages."),
  verify: z
    .boolean()
    .optional()
    .describe(
      "Whether some rows are read twice, to notice a list that changes between its pages. The default is true.",
    ),
});
export type Paging = z.output<typeof paging>;

function isCharset(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}

export const resultSettings = {
  outcomes: z
    .array(outcomeRule)
    .optional()
    .describe(
      "Rules that classify replies. The first whose conditions all hold decides. By default the HTTP status does.",
    ),
  rows: z
    .string()
    .optional()
    .describe(
      "Where the list stands in a reply, as in `data.items`. It is empty if the reply itself is the list. By default monban detects it.",
    ),
  paging: z
    .union([z.literal(false), paging])
    .optional()
    .describe(
      "How to ask for a list's next page, or `false` for a list that is always whole. By default monban detects it from the document.",
    ),
  keep: z
    .array(fieldPath)
    .optional()
    .describe("The only fields of a reply that leave the gateway. By default all of them do."),
  drop: z.array(fieldPath).optional().describe("The fields of a reply that never leave the gateway."),
  charset: z
    .string()
    .refine(isCharset, "use an encoding such as shift_jis")
    .optional()
    .describe("The encoding of CSV, XML and text replies that declare none. The default is utf-8."),

  xmlArrays: z
    .array(z.string())
    .optional()
    .describe("The XML elements that become lists even when a reply has only one."),
  source: z
    .strictObject({
      attribution: z.string().optional().describe("The credit that the API's publisher requires."),
      asOf: z
        .record(z.string(), expression)
        .optional()
        .describe("By name, expressions that find the time which the data itself is from."),
      link: template
        .optional()
        .describe("The URL of a page for people. Each expression in braces is filled in from the reply."),
    })
    .optional()
    .describe("Adds details about where the data comes from to each result's `source`."),
};

export const resultLimits = {
  resultBytes: z
    .int()
    .min(1000)
    .default(60_000)
    .describe("How many bytes of text one tool result may have. A larger result comes in pieces."),
  pages: z
    .int()
    .min(1)
    .max(40)
    .default(20)
    .describe("How many pages of a list one call may merge. It can be at most 40."),
};
