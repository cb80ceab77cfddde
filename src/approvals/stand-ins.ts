// A stand-in takes the place of a field of an earlier step's reply, until that step has been sent.
import { Failure } from "../base/failure.ts";
import { isNumeric, isRecord, mapValues, own, textOf } from "../base/json.ts";
import { escapeAll } from "../catalog/parameter-styles.ts";
import type { CallRequest, StandIn } from "../policy/call.ts";

/** How a stand-in is named in messages and on pages, such as `customer.id of step 2`. */
export const standInText = ({ step, keys }: StandIn): string => `${keys.join(".") || "the reply"} of step ${step}`;

/** A copy of a request's value with `change` applied to every text in it. */
export function mapTexts(value: unknown, change: (text: string) => unknown): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  return isRecord(value) ? mapValues(value, (item) => mapTexts(item, change)) : value;
}

function realValue(standIn: StandIn, reply: unknown): unknown {
  const fieldOf = (parent: unknown, key: string) =>
    Array.isArray(parent) && /^\d+$/.test(key) ? parent[Number(key)] : isRecord(parent) ? own(parent, key) : undefined;
  const value = standIn.keys.reduce(fieldOf, reply);
  // An object or a list could carry fields that the approver never saw. Empty text would be read as "left out".
  if (isNumeric(value) || typeof value === "boolean" || (typeof value === "string" && value !== "")) return value;
  const problem = typeof value === "object" && value !== null ? "is not a single value" : "is not in that step's reply";
  throw new Failure("schema_validation", `Nothing was sent: this step uses ${standInText(standIn)}, which ${problem}.`);
}

/** The request with its real values. `replies` holds the data of the earlier steps' replies, by their numbers. */
export function fillStandIns({ standIns = {}, ...request }: CallRequest, replies: Map<number, unknown>): CallRequest {
  const values = mapValues(standIns, (standIn) => realValue(standIn, replies.get(standIn.step)));
  const fill = (text: string) => own(values, text) ?? text;
  const path = Object.entries(values).reduce(
    (filled, [marker, value]) => filled.replaceAll(marker, () => escapeAll(textOf(value))),
    request.path,
  );
  return { ...request, path, query: mapTexts(request.query, fill), body: mapTexts(request.body, fill) };
}
