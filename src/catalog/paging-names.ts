// The names that APIs commonly give to paging parameters and fields. The build reads them in a document, and the Worker
// in a reply. Each pattern is matched against `foldName(name)`.

export const foldName = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");

export const OFFSET = /^(page)?(offset|skip|startat)$/;
export const PAGE = /^page(number|num|no)?$/;
export const CURSOR =
  /^(?!token$)(page|next|start|continuation|pagination|nextpage)?(cursor|token|marker|after)$|^(continue|startingafter)$/;
export const SIZE = /^(page)?(limit|size)$|^(perpage|max(imum)?(results|items|records)|count|top|take)$/;

export const NEXT = /^(next(page)?(cursor|token|marker)|continuationtoken|endcursor|continue|next|after|cursor)$/;
/** Names that only ever point to a next page, unlike `next`, `after` and `cursor`. */
export const NEXT_TOKEN =
  /^(next(page|continuation)?(cursor|token|marker|key)|next(page|offset|start)|continuation(token)?|lastevaluatedkey)$/;
export const NEXT_URL = /^(next(page|records)?(url|uri|link|href)|odatanextlink|next|nextpage)$/;
export const TOTAL = /^total(count|results|items|records|entries|elements|size|rows|hits)?$|^odatacount$/;
export const PAGE_COUNT = /^(totalpages|pagecount|lastpage)$/;
export const MORE = /^(hasmore(items|results|pages|records)?|hasnext(page)?|more|more(results|records)|istruncated)$/;

/** An object that holds a reply's paging fields. */
export const WRAPPER = /^(meta(data)?|paging|pagination|pageinfo|page|links|responsemetadata|cursors?)$/;
export const ROWS = /^(items|data|results?|records|entries|values?|rows|list|content|elements|hits)$/;
/** A list that stands beside the rows. */
export const NOT_ROWS = /^(errors|warnings|links|order|included)$/;
const INCIDENTAL =
  /^(ok|object|kind|apiversion|status|success|url|href|self|previous|prev|incompleteresults|firstid|lastid|etag)$/;

const ABOUT_THE_LIST = [OFFSET, SIZE, NEXT, NEXT_URL, TOTAL, PAGE_COUNT, MORE, WRAPPER, INCIDENTAL];

/** Whether a field describes a list. A reply with any other field beside its list may be a record that has a list. */
export const describesList = (name: string): boolean => ABOUT_THE_LIST.some((pattern) => pattern.test(foldName(name)));

export const foldHeaderName = (name: string): string =>
  foldName(name.replace(/^(x-)?(pagination-|paging-|wp-|ms-)?/, ""));

/** Whether a reply's header, named in lower case, can say that more follows. */
export const isPagingHeader = (name: string): boolean =>
  name === "link" ||
  name === "content-range" ||
  [NEXT_TOKEN, NEXT_URL, TOTAL, PAGE_COUNT, MORE].some((pattern) => pattern.test(foldHeaderName(name)));
