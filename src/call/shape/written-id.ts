import { isRecord, textOf } from "../../base/json.ts";
import type { Call } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { shownHeaders } from "../../upstream/decode/headers.ts";
import { recordIdOf } from "./record.ts";
import { visibleFields } from "./visible.ts";

const MAX_ID_LENGTH = 200;

function holdsValue(data: unknown, text: string): boolean {
  if (Array.isArray(data) || isRecord(data)) return Object.values(data).some((value) => holdsValue(value, text));
  return textOf(data) === text;
}

/** The last segment of a 201's `Location`, which is the address of what was made (RFC 9110, section 15.3.2). */
function idInLocation(call: Call, { reply, secrets }: Answer): string | undefined {
  const isIdWithheld = call.request.narrow || recordIdOf(visibleFields(call, { id: 1 })) === undefined;
  if (reply.status !== 201 || isIdWithheld) return undefined;
  const location = shownHeaders(call, reply.headers, secrets)?.location;
  const segment = location && URL.parse(location, "https://upstream.invalid")?.pathname.split("/").findLast(Boolean);
  // An address that ends as the request's does names the collection, and no record in it.
  if (!segment || segment.length > MAX_ID_LENGTH || segment === call.path.split("/").findLast(Boolean))
    return undefined;
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/**
 * The id of the record that a write made or changed, for the audit trail. People read their own trail, so an id that
 * `keep`, `drop` or a narrow tool's output withholds is left out. `shown` is the data that the caller gets.
 */
export function writtenRecordId(call: Call, answer: Answer, shown: unknown): string | undefined {
  const id = recordIdOf(answer.data);
  if (id === undefined) return idInLocation(call, answer);
  const isVisible = recordIdOf(visibleFields(call, answer.data)) === id;
  return isVisible && (!call.request.narrow || holdsValue(shown, id)) ? id : undefined;
}
