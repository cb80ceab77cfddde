import { z } from "zod";
import { expression, lookUp, name, selector } from "./common.ts";

const nameSetting = z
  .strictObject({
    list: selector.optional().describe("The read that lists the records. Give this, `read` or both."),
    read: selector.optional().describe("The read of one record. The id fills the last value in its path."),
    service: name.optional().describe("The service that has these reads. By default it is the write's own."),
    id: expression.optional().describe("JMESPath for the id in a row of the list. The default is `id`."),
    name: expression
      .optional()
      .describe("JMESPath for a record's name. By default it is `display_name`, `name`, `title` or a similar field."),
    bind: lookUp.shape.bind.describe(
      "More values for the reads, as JMESPath on the write or as constants. `$parent` is the object that holds the id. There are none by default.",
    ),
  })
  .refine(({ list, read }) => list !== undefined || read !== undefined, "give `list`, `read` or both");
export type NameSetting = z.output<typeof nameSetting>;

const fieldLabel = z.strictObject({
  label: z.string().min(1).optional().describe("The field's label. By default it comes from the document."),
  values: z
    .record(z.string(), z.string())
    .optional()
    .describe("A label for each of the field's values. By default a value is shown as it is sent."),
  quantity: z
    .boolean()
    .optional()
    .describe("Whether the field's numbers get separators and a total. By default the field's name decides."),
});
export type FieldLabel = z.output<typeof fieldLabel>;

/** How an approval page shows a write. */
export const displaySettings = {
  names: z
    .record(z.string(), z.union([z.literal(false), nameSetting]))
    .optional()
    .describe(
      "For each field that holds an id, where an approval page finds the record's name, or false for no name. By default `customer_id` finds `/customers` or `/customers/{id}`.",
    ),
  labels: z
    .record(z.string(), z.union([z.string().min(1), fieldLabel]))
    .optional()
    .describe(
      "Labels for fields on an approval page, by a field's name or the end of its path, such as `payments.amount`. Columns follow this order. By default labels come from the document.",
    ),
};
