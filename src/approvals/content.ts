import { parseJson } from "../base/json.ts";
import type { Schema } from "../catalog/operation.ts";
import type { CallRequest } from "../policy/call.ts";
import type { Draft } from "../state/stores/drafts/types.ts";

/** One value of a request, as its approver reads it. */
export interface ShownValue {
  place: string;
  label?: string;
  value: unknown;
  file?: true;
  /** Set where the value is an id: the key under which the draft's names hold its record's name. */
  nameKey?: string;
}

/** One line of the present record. `after` is absent where the write does not send the line, and `before` where it is new. */
export interface Change {
  place: string;
  label?: string;
  before?: unknown;
  after?: unknown;
  /** As a value's `nameKey`, for `after` and for `before`. */
  nameKey?: string;
  oldNameKey?: string;
  /**
   * `unsent` is a field that a replacing write leaves out, which the upstream may clear or keep. `present` is every
   * field, where the write cannot be compared with the record.
   */
  kind: "changed" | "added" | "removed" | "same" | "unsent" | "present";
}

/** What was true upstream when the draft was made, and must still be when it is sent. */
export interface Snapshot {
  /** The hash of the record without its ignored fields, or `unreadable` where the upstream would not show one. */
  recordHash?: string;
  /** The part of that record which the author may read. */
  record?: unknown;
  etag?: string;
  /**
   * `hidden` is set where the author may not read the value, so the page must not show it. `lacksField` is set where
   * the reply lacks a field that the expression reads, so it may give the same value whatever changes.
   */
  precondition?: { label: string; value: unknown; hidden?: true; lacksField?: true };
}

/** All that a draft holds of its request. It is stored as JSON, so a change here must still read what was stored. */
export interface DraftContent extends Snapshot {
  request: CallRequest;
  /** The hash of exactly what would be sent. */
  fingerprint: string;
  method: string;
  path: string;
  values: ShownValue[];
  changes?: Change[];
  irreversible: boolean;
  /** What the pipeline warned the agent of, such as fields that a merge could not keep. */
  warnings?: string[];
}

/** All that a plan holds besides its steps. */
export interface PlanContent {
  /** What the script's run warned of, such as a list that it did not finish. */
  warnings: string[];
}

export const UNREADABLE = "unreadable";

/** The content of a draft or a step, unless it is no longer kept. */
export const contentOf = ({ content }: Draft): DraftContent | undefined =>
  content === undefined ? undefined : (parseJson(content) as DraftContent);

export const planContentOf = ({ content }: Draft): PlanContent =>
  content === undefined ? { warnings: [] } : JSON.parse(content);

export const labelOf = (schema: Pick<Schema, "title" | "description"> | undefined): string | undefined =>
  schema?.title ??
  (schema?.description?.split(/(?<=\S{3})[.。] ?|\s[(（]|（|(?<=[^\p{ASCII}]|ID)[:：]/u, 1)[0]?.slice(0, 80) ||
    undefined);
