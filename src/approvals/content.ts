import type { Schema } from "../catalog/operation.ts";
import type { CallRequest } from "../policy/call.ts";

/** One value of a request, as its approver reads it. */
export interface ShownValue {
  place: string;
  label?: string;
  value: unknown;
  file?: true;
}

/** One line of the present record. `after` is absent where the line goes, and `before` where it is new. */
export interface Change {
  place: string;
  label?: string;
  before?: unknown;
  after?: unknown;
  /**
   * `unsent` is a field that a replacing write leaves out, which the upstream may clear or keep. `present` is every
   * field, where the write cannot be compared with the record.
   */
  kind: "changed" | "added" | "removed" | "same" | "unsent" | "present";
}

/** What was true upstream when the draft was made, and must still be when it is sent. */
export interface Snapshot {
  /** Of the record without its ignored fields; `unreadable` where the upstream would not show one. */
  recordHash?: string;
  etag?: string;
  /** `hidden` is set where the author may not read the value, so the page must not show it. */
  precondition?: { label: string; value: unknown; hidden?: true };
}

/** All that a draft holds of its request. It is stored as JSON, so a change here needs a migration. */
export interface DraftContent extends Snapshot {
  request: CallRequest;
  /** Of exactly what would be sent. */
  fingerprint: string;
  method: string;
  path: string;
  values: ShownValue[];
  changes?: Change[];
  irreversible: boolean;
}

export const UNREADABLE = "unreadable";

export const labelOf = (schema: Pick<Schema, "description"> | undefined): string | undefined =>
  schema?.description?.split(/(?<=\S{3})[.。] ?|\s[(（]|（/, 1)[0]?.slice(0, 80) || undefined;
