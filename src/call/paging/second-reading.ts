// Where nothing else shows that rows did not move between a list's pages, the pages are read again and compared.
import type { ListState, SecondReading } from "./list-state.ts";
import type { PageFacts } from "./page-facts.ts";

/** How many pages must be read again, from the first on, now that `last` has ended the list. */
export function secondReadingLength(state: ListState, last: PageFacts): number {
  const { pages, repeatsTotal, total, longestPage } = state;
  if (pages.length < 2) return 0;
  // The last page can be left out if it was also the last to be served. From the third on, pages may go side by side.
  if (state.needsSecondReading) return repeatsTotal && pages.length > 3 ? pages.length : pages.length - 1;
  // Where only the first page states the total, that page alone can say whether a full last page is still the last.
  return total !== undefined && !repeatsTotal && last.more === undefined && last.length === longestPage ? 1 : 0;
}

/** Whether the first page, read again, says that the list is longer. A row may have been pushed past a full last page. */
function hasGrown({ total, doubtsTotal, pageCount }: ListState, first: PageFacts): boolean {
  const exceeds = (now = 0, earlier = Number.POSITIVE_INFINITY) => now > earlier;
  return exceeds(first.pageCount, pageCount) || (!doubtsTotal && exceeds(first.total, total));
}

/** Takes in the next page of the second reading. `print` is the fingerprint of its rows. */
export function compareSecondReading(
  state: ListState,
  reading: SecondReading,
  page: PageFacts,
  print: string,
): ListState {
  const { proof, length, matched } = reading;
  const hasChanged = state.pages[matched]?.fingerprint !== print || (matched === 0 && hasGrown(state, page));
  if (hasChanged) return { ...state, end: { doubt: "changed" } };
  if (matched + 1 === length) return { ...state, secondReading: undefined, end: { proof } };
  return { ...state, secondReading: { ...reading, matched: matched + 1 } };
}
