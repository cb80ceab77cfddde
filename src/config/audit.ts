import { z } from "zod";
import { isTimeZone } from "../base/time-zone.ts";
import { duration, name, secret } from "./common.ts";
import { isSecure } from "./origins.ts";

export const timeZone = z
  .string()
  .refine(isTimeZone, "use a time zone such as Asia/Tokyo")
  .default("UTC")
  .describe("The time zone of every page, and of a day in a search of the audit trail. The default is UTC.");

export const audit = z.strictObject({
  retention: duration.prefault("400d").describe("How long records, and the bodies of settled drafts, are kept."),
  role: name.default("auditor").describe("Holders of this role see everyone's records."),
});

export const auditSettings = {
  audit: z.array(z.string()).optional().describe("Argument values to record, such as body.amount or path.id."),
};

export const telemetry = z.strictObject({
  log: z.boolean().default(true).describe("One structured log line per request."),
  labels: z.record(z.string(), z.string()).default({}).describe("Added to every span, such as team and application."),
  correlationHeader: z
    .string()
    .regex(/^[\w-]+$/)
    .default("X-Correlation-Id"),
  otlp: z
    .strictObject({
      url: z
        .url()
        .refine((url) => !URL.canParse(url) || isSecure(new URL(url)), "use https, or http on loopback")
        .describe("The collector's OTLP/HTTP traces endpoint, usually ending in /v1/traces."),
      headers: z.record(z.string(), z.union([z.string(), secret])).default({}),
    })
    .optional(),
});
