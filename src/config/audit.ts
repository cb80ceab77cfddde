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
  retention: duration.prefault("400d").describe("How long audit records, and the bodies of finished drafts, are kept."),
  role: name.default("auditor").describe("Holders of this role see everyone's records."),
});

export const auditSettings = {
  audit: z
    .array(z.string())
    .optional()
    .describe("The places of further argument values to keep in the audit trail, such as `body.amount`."),
};

export const telemetry = z.strictObject({
  log: z.boolean().default(true).describe("Whether each request logs one line of JSON."),
  labels: z
    .record(z.string(), z.string())
    .default({})
    .describe("Attributes that are added to every span, such as a team's name."),
  correlationHeader: z
    .string()
    .regex(/^[\w-]+$/)
    .default("X-Correlation-Id")
    .describe("The header that carries a call's correlation id to the upstream."),
  otlp: z
    .strictObject({
      url: z
        .url()
        .refine((url) => !URL.canParse(url) || isSecure(new URL(url)), "use https, or http on loopback")
        .describe("The collector's OTLP/HTTP traces endpoint, usually ending in /v1/traces."),
      headers: z
        .record(z.string(), z.union([z.string(), secret]))
        .default({})
        .describe("Headers for the collector, each given as text or as a secret."),
    })
    .optional()
    .describe("Sends traces to an OpenTelemetry collector."),
});
