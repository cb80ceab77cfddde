import { z } from "zod";
import { duration, expression, fieldPath, lookUp, name, secret } from "./common.ts";

const approval = z.strictObject({
  expires: duration.optional().describe("How long a draft can be approved and sent. The default is 24h."),
  role: name.optional().describe("Holders of this role may approve too, in the tenants that they belong to."),
  by: z
    .enum(["author", "other"])
    .optional()
    .describe("With `other`, neither the author nor their sponsor may approve. The default is author."),
  irreversible: z
    .boolean()
    .optional()
    .describe("Whether the approval page says that the write cannot be undone. By default it says so of a DELETE."),
  record: z
    .union([z.literal(false), lookUp])
    .optional()
    .describe(
      "The read that gives the record which the write changes, or `false` for none. By default it is a GET of the same path.",
    ),
  ignore: z
    .array(fieldPath)
    .optional()
    .describe("The fields of that record that may change without causing a conflict."),
  precondition: lookUp
    .extend({
      value: expression.describe("An expression that finds the value in the read's reply."),
      label: z.string().optional().describe("What the approval page calls the value."),
    })
    .optional()
    .describe("A read that gives a value which must be the same at commit as it was in the draft."),
  idempotencyHeader: z
    .string()
    .regex(/^[\w-]+$/)
    .optional()
    .describe(
      "The header that carries the draft's id as an idempotency key. By default it is `Idempotency-Key`, if the document declares that.",
    ),
  replayWithin: duration
    .optional()
    .describe(
      "How long the upstream honours an idempotency key. Within that time, monban may send a write again whose answer was lost.",
    ),
  settle: lookUp
    .extend({
      found: expression.describe(
        "An expression that finds the write in the read's reply. It can use the write's values, such as `$body`.",
      ),
    })
    .optional()
    .describe("A read that shows whether a write took effect after its answer was lost."),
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
  writes: z
    .enum(["approve", "allow", "deny"])
    .optional()
    .describe("Whether a write waits for a person's approval, is sent at once, or is refused. The default is approve."),
  approval: approval.optional().describe("Says who may approve a write, and what is checked before it is sent."),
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
