import { Failure, type FailureType } from "../../base/failure.ts";
import type { Doubt, ListState } from "./list-state.ts";

const DOUBTS: Record<Doubt, { type: FailureType; text: string }> = {
  changed: {
    type: "conflict",
    text: "The list changed or was reordered between its pages, so rows may be missing. Read it again from the start, in a fixed order if it offers one.",
  },
  repeated: {
    type: "upstream_failure",
    text: "The upstream repeated a page or its cursor, so the rest cannot be reached. Narrow the request instead.",
  },
  miscounted: {
    type: "upstream_failure",
    text: "The rows do not add up to the total or the page count that the upstream stated. Read it again, or narrow the request.",
  },
  incomplete: { type: "upstream_failure", text: "The upstream says that it left rows out. Narrow the request." },
  error: {
    type: "upstream_failure",
    text: "The reply reports an error, so rows may be missing. Check the request, or try again later.",
  },
  unreachable: {
    type: "upstream_failure",
    text: "More rows follow, but the gateway knows no way to ask for them. Narrow the request or raise its limit.",
  },
  unknown: {
    type: "upstream_failure",
    text: "More rows may follow: nothing shows that the list ends here, and the gateway knows no way to ask. Narrow the request or raise its limit.",
  },
};

export const rowsFetched = ({ rowCount, total, rowKeys }: ListState): string =>
  rowKeys ? `${rowCount}${total === undefined ? "" : ` of ${total}`} rows were fetched` : "One page was fetched";

/** The error for a caller that needs the whole list. Its message also serves as a warning. */
export const doubtFailure = (state: ListState, doubt: Doubt): Failure =>
  new Failure(DOUBTS[doubt].type, `${rowsFetched(state)}. ${DOUBTS[doubt].text}`, { retryable: doubt === "changed" });
