import { z } from "zod";
import { duration, expression, fieldPath, lookUp, name, secret } from "./common.ts";

const approval = z.strictObject({
  expires: duration.optional().describe("How long a draft can be approved and sent; 24h by default."),
  role: name.optional().describe("Holders of this role may approve too."),
  by: z.enum(["author", "other"]).optional().describe("With other, neither the author nor their sponsor may approve."),
  irreversible: z.boolean().optional().describe("The page says it cannot be undone; by default, of a DELETE."),
  record: z
    .union([z.literal(false), lookUp])
    .optional()
    .describe("The read that shows what would change; by default a GET of the same path."),
  ignore: z.array(fieldPath).optional().describe("Fields of that record that may change without a conflict."),
  precondition: lookUp
    .extend({ value: expression, label: z.string().optional() })
    .optional()
    .describe("A value that must be the same at commit as it was in the draft."),
  idempotencyHeader: z
    .string()
    .regex(/^[\w-]+$/)
    .optional()
    .describe("Carries the draft's id; by default a declared Idempotency-Key."),
  replayWithin: duration.optional().describe("How long the upstream honours that key, so that a replay is safe."),
  settle: lookUp
    .extend({ found: expression })
    .optional()
    .describe("A read in which `found` finds the write if it took effect."),
});
export type Approval = z.output<typeof approval>;

const merge = z.strictObject({
  leaveOut: z
    .record(fieldPath, z.union([z.literal(true), expression]))
    .optional()
    .describe(
      "Fields that are not carried over from the record: always, or where the JMESPath is true. It reads the record's object that has the field, and that object's changes as `$changes`.",
    ),
  checks: z
    .array(
      z.strictObject({
        that: expression.describe("JMESPath over the record that must be true."),
        otherwise: z.string().describe("Why a record for which it is false cannot be merged."),
      }),
    )
    .optional()
    .describe("What a record must be like to be merged. By default any record can be."),
});
export type MergeRules = z.output<typeof merge>;

export const approvalSettings = {
  writes: z.enum(["approve", "allow", "deny"]).optional().describe("What happens to a write; approve by default."),
  approval: approval.optional(),
  merge: z
    .union([z.literal(false), merge])
    .optional()
    .describe(
      "Rules for an API that does not take back all that it gives. With false, `merge` is refused. There are no rules by default.",
    ),
};

export const notify = z
  .strictObject({ url: secret.describe("The webhook's address. It is sent JSON with one field, `text`.") })
  .describe(
    "Announces drafts and plans that wait for approval, with their link and none of their values. Off by default.",
  );
