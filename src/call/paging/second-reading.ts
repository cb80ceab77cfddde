// Where nothing else shows that rows did not move between a list's pages, the pages are read again and compared.
import type { Call } from "../../policy/call.ts";
import type { ListState, SecondReading } from "./list-state.ts";
import type { PageFacts } from "./page-facts.ts";
import { isNumbered } from "./position.ts";

/** Whether two of the pages so far may have been fetched side by side, and so have been served in any order. */
const mayBeOutOfOrder = (call: Call, { pages, total, pageCount }: ListState) =>
  isNumbered(call) && pages.length > 2 && (total ?? pageCount) !== undefined;

/** A second reading can leave out the last page only if that was also the last to be served. */
export const pagesToReadAgain = (call: Call, state: ListState): ListState["pages"] =>
  mayBeOutOfOrder(call, state) ? state.pages : state.pages.slice(0, -1);

/** Whether the first page, read again, says that the list is longer. A row may have been pushed past a full last page. */
function hasGrown({ total, doubtsTotal, pageCount }: ListState, first: PageFacts): boolean {
  const exceeds = (now = 0, earlier = Number.POSITIVE_INFINITY) => now > earlier;
  return exceeds(first.pageCount, pageCount) || (!doubtsTotal && exceeds(first.total, total));
}

/** Takes in the next page of the second reading. `print` is the fingerprint of its rows. */
export function compareSecondReading(
  call: Call,
  state: ListState,
  { proof, matched }: SecondReading,
  page: PageFacts,
  print: string,
): ListState {
  const hasChanged = state.pages[matched]?.fingerprint !== print || (matched === 0 && hasGrown(state, page));
  if (hasChanged) return { ...state, end: { doubt: "changed" } };
  if (matched + 1 === pagesToReadAgain(call, state).length)
    return { ...state, secondReading: undefined, end: { proof } };
  return { ...state, secondReading: { proof, matched: matched + 1 } };
}
