// What the catalog and the configuration say of a field: its label, and how its values are shown.
import { labelOf } from "../../../approvals/content.ts";
import { fieldKeys, segmentsOf } from "../../../approvals/places.ts";
import { own } from "../../../base/json.ts";
import type { Target } from "../../../catalog/catalog.ts";
import { routeByKey } from "../../../catalog/format.ts";
import type { Schema } from "../../../catalog/operation.ts";
import { schemaAt } from "../../../catalog/schema-view.ts";
import type { FieldLabel } from "../../../config/display.ts";
import type { Gateway } from "../../../state/gateway.ts";
import type { DraftSummary } from "../../../state/stores/drafts/types.ts";
import type { Field } from "./cells.ts";

export interface Column extends Field {
  label: string;
  /** The label of its list. */
  listLabel?: string;
  valueLabels?: Record<string, string>;
  /** An `amount` gets separators and a total, and a `price` only separators. */
  quantity?: "amount" | "price";
  mayBeBase64: boolean;
  /** Its position among the configured labels. */
  rank: number;
}

const MAX_LABEL_LENGTH = 40;
const AMOUNT_WORDS = new Set(
  `amount amounts total subtotal quantity qty count cost fee fees vat tax balance budget discount salary wage pay payment
  revenue sales expense debit credit cents units stock weight hours minutes mins days`.split(/\s+/),
);
const PRICE_WORDS = new Set(["price", "rate", "limit"]);
const CODE_WORDS = new Set(
  "id ids code codes no number num year month day date time at type kind status class category index key card".split(
    " ",
  ),
);

export const wordsOf = (name: string): string[] =>
  name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/);

/** A number is a quantity only where its name or label says so, because a code with separators would mislead. */
function quantityOf(name: string, label = ""): Column["quantity"] {
  const words = wordsOf(name);
  if (CODE_WORDS.has(words.at(-1) ?? "")) return undefined;
  if (words.some((word) => PRICE_WORDS.has(word) || word === "unit") || label.includes("単価")) return "price";
  return words.some((word) => AMOUNT_WORDS.has(word)) || /(額|数量)$/.test(label) ? "amount" : undefined;
}

/** A currency is a field of its own, as in `currency_code`, or an object, as in `currency.code`. */
export const isCurrency = ({ keys, quantity }: Column): boolean =>
  quantity === undefined && keys.slice(-2).some((key) => /currency/i.test(key));

/** The operation of a draft, unless it is no longer deployed. */
export async function targetOf(gateway: Gateway, draft: DraftSummary): Promise<Target | undefined> {
  const service = own(gateway.manifest.services, draft.service);
  const route = service && routeByKey(await gateway.catalog.table(service), draft.operation);
  return service && route && gateway.catalog.target(service, route);
}

/** The entry of `labels` that names the longest end of this path. */
function configuredLabel(target: Target | undefined, keys: string[]): FieldLabel & { rank: number } {
  const labels = target?.settings.labels ?? {};
  const name = keys.map((_, start) => keys.slice(start).join(".")).find((end) => Object.hasOwn(labels, end));
  if (name === undefined) return { rank: Number.MAX_SAFE_INTEGER };
  const entry = labels[name];
  return { ...(typeof entry === "string" ? { label: entry } : entry), rank: Object.keys(labels).indexOf(name) };
}

const bodySchemaAt = (target: Target | undefined, keys: string[]): Schema | undefined =>
  target && schemaAt(target.operation.body?.schema, keys, target.schemas);

const ifShort = (label: string | undefined) => (label && label.length <= MAX_LABEL_LENGTH ? label : undefined);

/** The label of a place in a record, such as `details[0].amount`, or else the place itself. */
export function labelAt(target: Target | undefined, place: string): string {
  const keys = fieldKeys(segmentsOf(place));
  const label = configuredLabel(target, keys).label ?? ifShort(labelOf(bodySchemaAt(target, keys)));
  return label ? `${label} (${place})` : place;
}

/** Whether the numbers at a place in a record get separators. */
export function isQuantityAt(target: Target | undefined, place: string): boolean {
  const keys = fieldKeys(segmentsOf(place));
  return columnOf(target, { path: place, part: "body", keys }, undefined).quantity !== undefined;
}

export function columnOf(target: Target | undefined, field: Field, storedLabel: string | undefined): Column {
  const { part, keys, list } = field;
  const name = keys.at(-1) ?? part;
  const configured = configuredLabel(target, keys);
  const label = configured.label ?? ifShort(storedLabel) ?? (keys.slice(list?.depth).join(".") || name);
  const listKeys = keys.slice(0, list?.depth);
  const schema = part === "body" ? bodySchemaAt(target, keys) : undefined;
  const guessedQuantity = schema?.enum ? undefined : quantityOf(name, label);
  return {
    ...field,
    label,
    listLabel:
      list &&
      (configuredLabel(target, listKeys).label ??
        ifShort(labelOf(bodySchemaAt(target, listKeys))) ??
        listKeys.join(".")),
    valueLabels: configured.values,
    quantity: (configured.quantity ?? guessedQuantity) ? (guessedQuantity ?? "amount") : undefined,
    mayBeBase64: schema?.format === "byte" || /base-?64/i.test(`${name} ${schema?.description}`),
    rank: configured.rank,
  };
}
