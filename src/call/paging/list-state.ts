import type { Call } from "../../policy/call.ts";
import { isAtStart, type Position } from "./position.ts";

/** What showed that the list has ended. */
export type Proof = "not_paged" | "stated" | "total" | "page_count" | "short_page" | "empty_page";

/** Why the rows that were read cannot be called the whole list, however long the reading goes on. */
export type Doubt = "changed" | "repeated" | "miscounted" | "incomplete" | "error" | "unreachable" | "unknown";

export type ListEnd = { proof: Proof; doubt?: undefined } | { doubt: Doubt; proof?: undefined };

export interface SecondReading {
  /** The proof that waits for it. */
  proof: Proof;
  /** How many pages it takes, from the first on. */
  length: number;
  matched: number;
}

/** How far the reading of one list has come. It survives JSON, `structuredClone` and RPC. */
export interface ListState {
  /** Set once there is nothing more to fetch. */
  end?: ListEnd;
  /** The position of the next page. It is JSON text, because a cursor can be an integer past 2^53. */
  next: string;
  /** Whether more rows follow: `likely` after a full page, and `unknown` after one that may have been capped. */
  more: "yes" | "likely" | "unknown";
  /** The pages so far, with a fingerprint of each one's rows. */
  pages: { position: string; fingerprint: string }[];
  rowCount: number;
  startsAtFirstRow: boolean;
  /** How many rows precede the first one read, where that is known. */
  skipped?: number;
  total?: number;
  /** The first page's total equalled its length, and may mean only that. Later pages decide. */
  doubtsTotal?: boolean;
  /**
   * A later page has stated the total again, so the rest may be fetched side by side. The upstream may serve those in any
   * order, and then only a total on each one reveals a row that was added between them.
   */
  repeatsTotal?: boolean;
  pageCount?: number;
  /** The first reply showed that page numbers start at 0. */
  countsFromZero?: boolean;
  longestPage: number;
  rowKeys?: string[];
  header?: string;
  /** The identities of the latest rows, in order. */
  seen: string[];
  hasUniqueIds: boolean;
  /** Only a second reading can show that rows did not move between the pages. */
  needsSecondReading: boolean;
  /** Set during the second reading. */
  secondReading?: SecondReading;
  /** How many pages may be in flight at once. */
  concurrency: number;
}

// A Worker has six connections.
const MAX_CONCURRENCY = 6;

export function startList(call: Call, start: Position): ListState {
  return {
    next: JSON.stringify(start),
    more: "unknown",
    pages: [],
    rowCount: 0,
    startsAtFirstRow: isAtStart(call, start),
    longestPage: 0,
    seen: [],
    hasUniqueIds: true,
    needsSecondReading: false,
    concurrency: MAX_CONCURRENCY,
  };
}
