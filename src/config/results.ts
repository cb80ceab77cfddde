import { z } from "zod";
import { duration, expression, fieldPath, template } from "./common.ts";

const status = z.union([z.int().min(200).max(599), z.enum(["2xx", "3xx", "4xx", "5xx"])]);

const outcomeRule = z.strictObject({
  status: z.union([status, z.array(status)]).optional(),
  contentType: z.string().optional().describe("Text that the reply's media type contains, such as html."),
  when: expression.optional().describe("JMESPath over the reply."),
  text: z.string().optional().describe("Text that the reply contains."),
  outcome: z.enum(["ok", "empty", "upstream_auth", "upstream_rejected", "rate_limited", "upstream_failure"]),
  refresh: z.boolean().optional().describe("A new access token may cure this."),
  retryAfter: duration.optional().describe("The wait, where the upstream names none."),
  advice: z.string().optional().describe("Added to the error, in any language."),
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
  next: expression.optional().describe("JMESPath to the next cursor, or for the link style the next URL."),
  more: expression.optional().describe("JMESPath to true or false for whether more follows."),
  total: expression.optional().describe("JMESPath to the number of rows in all pages."),
  pageCount: expression.optional().describe("JMESPath to the number of pages."),
  verify: z
    .boolean()
    .optional()
    .describe("Whether some rows are read twice, to notice a list that changes between its pages. True by default."),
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
  outcomes: z.array(outcomeRule).optional().describe("The first rule whose conditions all hold classifies a reply."),
  rows: z.string().optional().describe("Where the reply's list stands, as in data.items; empty for the reply itself."),
  paging: z
    .union([z.literal(false), paging])
    .optional()
    .describe("How a list goes on. Detected where it is plain."),
  keep: z.array(fieldPath).optional().describe("The only fields that leave the gateway."),
  drop: z.array(fieldPath).optional().describe("Fields that never leave the gateway."),
  charset: z
    .string()
    .refine(isCharset, "use an encoding such as shift_jis")
    .optional()
    .describe("The encoding of CSV and text replies that declare none."),

  xmlArrays: z.array(z.string()).optional().describe("XML elements that are lists even when there is one."),
  source: z
    .strictObject({
      attribution: z.string().optional().describe("The credit that the provider requires."),
      asOf: z.record(z.string(), expression).optional().describe("JMESPath to the data's own time, by name."),
      link: template.optional().describe("A page for people; each {JMESPath} is filled in from the reply."),
    })
    .optional(),
};

export const resultLimits = {
  resultBytes: z.int().min(1000).default(60_000).describe("The most text in one tool result."),
  pages: z.int().min(1).max(40).default(20).describe("The most pages that one call merges."),
};
