import type { Step } from "../../audit/invocation.ts";
import { isTruthy } from "../../base/expression/values.ts";
import { evaluateOrNull } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import { isRecord, mapValues, own } from "../../base/json.ts";
import { dropPaths, keysOf, valueAt } from "../../base/paths.ts";
import { keysOfPlace } from "../../catalog/places.ts";
import type { ParameterRule } from "../../config/requests.ts";
import type { Call, RecordRead } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { lookUp } from "../look-up.ts";
import { nextLink } from "../paging/header-signs.ts";
import { isErrorInPlaceOfRecord, readErrorWarnings } from "../paging/reported-error.ts";
import { invalid } from "../request/validate.ts";
import { unwrapRecord } from "../shape/record.ts";
import { visibleFields } from "../shape/visible.ts";
import { declaredFields, mergeValues } from "./merge-values.ts";
import { withEchoesHidden } from "./shown.ts";

const MAX_LISTED_FIELDS = 30;

function cannotMerge(reason: string): Failure {
  return new Failure("schema_validation", `Nothing was sent: ${reason}. Send the whole record without \`merge\`.`, {
    issues: [{ path: "merge", code: "merge" }],
  });
}

/**
 * Refuses a query parameter that the write has, and that the record's read declares but was not given. One such as
 * `locale` may choose another record, and one such as `fields` may shorten it. No document says which.
 */
function refuseUnsharedParameters({ input }: Call, reading: Call): void {
  const unshared = reading.operation.parameters.find(
    ({ name, in: location }) =>
      location === "query" && own(input.query, name) !== undefined && own(reading.input.query, name) === undefined,
  );
  if (unshared)
    throw cannotMerge(
      `the record was read without query.${unshared.name}, so it may not be the one that this write replaces. The owner can bind that parameter in \`approval.record\``,
    );
}

/** A next link to another path leads to the next record, and not to more of this one. */
function linksToNextPage({ reply }: Answer): boolean {
  const next = nextLink(reply.headers);
  return next !== undefined && URL.parse(next, reply.url)?.pathname === new URL(reply.url).pathname;
}

/** Refuses a reply that a read would show only with a warning, because the write would store whatever is wrong in it. */
function refuseDoubtfulRecord(reading: Call, answer: Answer): void {
  const isAdvice = (warning: string) => reading.settings.outcomes?.some(({ advice }) => advice === warning);
  const [doubt] = [
    ...answer.warnings.filter((warning) => !isAdvice(warning)),
    ...readErrorWarnings(reading, answer),
    ...(answer.reply.status === 206 ? ["The reply is only a part (206)."] : []),
    ...(linksToNextPage(answer) ? ["The reply links to its next page."] : []),
  ];
  if (doubt) throw cannotMerge(`the record that was read may be wrong or incomplete. ${doubt.replace(/\.$/, "")}`);
}

/** Reads the record afresh, with the author's own rights. */
async function readCurrent(step: Step, call: Call): Promise<RecordRead> {
  const read = call.settings.approval?.record;
  if (!read) throw cannotMerge("the gateway knows of no read that gives this operation's record");
  const options = { purpose: "display", base: call.input, tenant: call.tenant, narrow: call.request.narrow } as const;
  const { call: reading, answer } = await lookUp(step, call.service.name, read, options).catch((error) => {
    if (!(error instanceof Failure)) throw error;
    throw new Failure(error.type, `\`merge\` could not read the record. ${error.message}`, error.details);
  });
  // A refusal of the merge itself would end an approved draft, although its record may be unchanged.
  if (isErrorInPlaceOfRecord(answer))
    throw new Failure(
      "upstream_failure",
      "Nothing was sent: `merge` read an error in place of the record. Check that it exists, or try again later.",
      { retryable: true },
    );
  refuseUnsharedParameters(call, reading);
  if (answer.hadSecret)
    throw cannotMerge("the gateway's credential was removed from the record, so it cannot be sent back as it was");
  refuseDoubtfulRecord(reading, answer);
  return { reading, data: answer.data, etag: answer.reply.headers.get("etag") };
}

/** The places in the body that configuration sets or hides, so that the agent may not give them. */
function fixedPlaces({ operation }: Call): string[] {
  return Object.entries(operation.rules ?? {})
    .filter(([place, { hidden, pin }]) => place.startsWith("body.") && (hidden || pin !== undefined))
    .map(([place]) => place);
}

const fieldName = (place: string) => place.replace(/^body\./, "");

function unreadWarnings(unread: string[]): string[] {
  if (unread.length === 0) return [];
  const names = unread.slice(0, MAX_LISTED_FIELDS).map(fieldName);
  const more = unread.length > names.length ? ` and ${unread.length - names.length} more` : "";
  return [
    `The read of the record does not offer these writable fields, so \`merge\` leaves them out and the upstream may clear them: ${names.join(", ")}${more}. Give those that matter in \`body\`.`,
  ];
}

const unmatchableWarning = (place: string) =>
  `The record's items in ${fieldName(place)} have no \`id\`, so yours were added after them and replace none. To change one, send the whole record without \`merge\`.`;

const repointedWarning = (place: string) =>
  `${fieldName(place)} gets another \`id\`, but \`merge\` kept its other fields, which describe the old one. If the upstream stores them, give them too.`;

const maskedWarning = (place: string) =>
  `The read of the record seems to mask ${fieldName(place)}, and \`merge\` sends that mask back. If the upstream would store it, give the real value in \`body\`.`;

/** For `merge: true`: replaces the body, which holds only the changes, by the whole record with those changes made. */
export async function mergeWithRecord(step: Step, call: Call): Promise<Call> {
  const { route, operation, schemas, input } = call;
  if (route.method !== "PUT" || route.effect !== "write") throw cannotMerge("`merge` is only for a write by PUT");
  if (call.settings.merge === false)
    throw cannotMerge(
      "`merge` is switched off for this operation, because sending back what was read could damage the record. Look for a recipe or notes on it",
    );
  if (!operation.body || !isRecord(input.body)) throw cannotMerge("`merge` needs a `body` with the fields that change");
  const { schema } = operation.body;

  const current = await readCurrent(step, call);
  const fields = declaredFields(schema, schemas);
  const recordIn = (reply: unknown) => unwrapRecord(reply, fields.length > 0 ? fields : undefined);
  const record = recordIn(current.data);
  if (!isRecord(record) || (fields.length > 0 && !fields.some((name) => Object.hasOwn(record, name))))
    throw cannotMerge("the read of this record has none of the fields that the write takes");

  const { checks = [], leaveOut } = call.settings.merge ?? {};
  const failedCheck = checks.find(({ that }) => !isTruthy(evaluateOrNull(that, record)));
  if (failedCheck) throw cannotMerge(`this record cannot be merged (${failedCheck.otherwise})`);

  const target = { schema, schemas, leaveOut };
  const fixed = fixedPlaces(call);
  const fixedPaths = fixed.map((place) => place.slice("body.".length));
  // Remove only the fields that a pin can restore. A pin cannot set a field inside a list.
  const pinnable = fixedPaths.filter((path) => valueAt(record, keysOf(path)) !== undefined);
  const merged = mergeValues(dropPaths(record, pinnable), input.body, target);
  const [cutList] = merged.cutLists;
  if (cutList)
    throw cannotMerge(
      `the record that was read may be wrong or incomplete. A flag or a count beside ${fieldName(cutList)} suggests that it has more items, so get all of them first`,
    );
  if (merged.issues.length > 0) throw invalid(merged.issues);

  // A hidden field keeps its present value by being pinned to it, so the agent still cannot give one.
  const carried = { body: mergeValues(record, {}, target).body };
  const rules = mapValues(operation.rules ?? {}, (rule, place) => {
    const value = fixed.includes(place) ? valueAt(carried, keysOfPlace(place)) : undefined;
    return value === undefined ? rule : { ...rule, pin: rule.pin ?? (value as ParameterRule["pin"]) };
  });
  const isSupplied = (place: string) => rules[place]?.pin !== undefined || rules[place]?.default !== undefined;
  const visibleRecord = recordIn(visibleFields(current.reading, current.data));
  const unread = [...merged.unread].filter((place) => !isSupplied(place));
  return withEchoesHidden({
    ...call,
    operation: { ...operation, rules },
    input: { ...input, body: merged.body },
    warnings: [
      ...call.warnings,
      ...unreadWarnings(unread),
      ...[...merged.unmatchable].map(unmatchableWarning),
      ...[...merged.repointed].map(repointedWarning),
      ...[...merged.masked].map(maskedWarning),
    ],
    merge: { current, record, visibleRecord, changes: input.body },
  });
}
