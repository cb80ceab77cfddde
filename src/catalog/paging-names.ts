// The names that APIs commonly give to paging parameters and fields. The build reads them in a document, and the Worker
// in a reply. Each pattern is matched against `foldName(name)`.

export const foldName = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");

export const OFFSET = /^(page|result|sysparm)?(offset|skip|startat)$/;
export const PAGE = /^page(number|num|no)?$|^currentpage$/;
export const CURSOR =
  /^(?!token$)(page|next|start|continuation|pagination|nextpage|resumption)?(cursor|token|marker|after)$|^(continue|startingafter|locator|bookmark)$/;
/** A position that cannot be calculated, because it is a key, or counts from 0 in some APIs and from 1 in others. */
export const START = /^(exclusive)?start(index|record|position|row|key)$|^(since|after|max)id$|^pageindex$/;
export const SIZE =
  /^(page|sysparm)?(limit|size)$|perpage$|^(max(imum)?|num(of)?)(results|items|records|rows|keys)$|^(count|top|take|rows|hits|pagelen(gth)?|resultrecordcount)$/;

export const NEXT = /^(next(page)?(cursor|token|marker)|continuationtoken|endcursor|continue|next|after|cursor)$/;
/** Names that only ever point to a next page, unlike `next`, `after` and `cursor`. */
export const NEXT_TOKEN =
  /^(next(page|continuation)?(cursor|token|marker|key)|next(page|after|range|(page|record)?(offset|start|position))|continue|continuation(token)?|resumptiontoken|lastevaluatedkey|aftercursor|(query)?locator)$/;
export const NEXT_URL = /^(next(page|records)?(url|uri|link|href)|odatanextlink|next|nextpage)$/;
export const TOTAL =
  /^total(count|results|items|records|entries|elements|size|rows|hits|number|(record|item|result|row)s?count)?$|^(odatacount|numfound|numbermatched|nbhits|numberofrecords|resultsavailable)$/;
export const PAGE_COUNT = /^(totalpages?|pagecount|(nb|num|(total)?numberof)pages)$/;
/** This is the page count only where pages count from 1. */
export const LAST_PAGE = /^lastpage$/;
export const MORE =
  /^((has)?more(items(incollection)?|results?|pages?|records|rows|data|available)?|hasnext(page)?|istruncated|exceededtransferlimit)$/;

/** An object that holds a reply's paging fields. */
export const WRAPPER =
  /^((response|search|result|list)?meta(data|info\w*)?|page(s|info|context|meta|details|data)?|pagin\w+|pager|(result)?info?|links|cursors?|additionaldata|attr|view)$/;
export const ROWS = /^(items|data|results?|records|entries|values?|rows|list|content|elements|hits|features)$/;
/** An object that holds a reply's content. */
export const CONTENT = /^(data|result|payload|response|body|embedded)$/;
/** A list that stands beside the rows. */
export const NOT_ROWS = /^(errors?|warnings?|links?|order|included|schemas)$/;
/** The names in `NOT_ROWS` that do hold the rows if the reply has no other list. */
export const ROWS_IF_ALONE = /^(links?|order|schemas)$/;
const INCIDENTAL =
  /^(ok|object|kind|apiversion|status|success|url|href|self|previous|prev|incompleteresults|firstid|lastid|etag|done|odatacontext)$/;
/** The fields that an API puts around every reply. */
export const ENVELOPE =
  /^((status|err|error|result|ret)?(code|msg|message)|errors?|warnings|(request|trace|log)id|timestamp|took)$/;

const ABOUT_THE_LIST = [
  OFFSET,
  PAGE,
  SIZE,
  NEXT,
  NEXT_TOKEN,
  NEXT_URL,
  TOTAL,
  PAGE_COUNT,
  LAST_PAGE,
  MORE,
  WRAPPER,
  INCIDENTAL,
];

/** Whether a field describes a list. A reply with any other field beside its list may be a record that has a list. */
export const describesList = (name: string): boolean => ABOUT_THE_LIST.some((pattern) => pattern.test(foldName(name)));

const IN_HEADERS = [NEXT_TOKEN, NEXT_URL, TOTAL, PAGE_COUNT, LAST_PAGE, MORE, /^pagination$/];
// After a vendor's name, a bare `total` or `next` could be about anything, and so could any word about a quota.
const VENDOR_PREFIX = /^(x-)?(?!rate|quota)[a-z\d]+-(?!(total|next|more)$)/;

/** The folded name of the paging field that a reply's header stands for. The header is named in lower case. */
export const pagingFieldOfHeader = (name: string): string | undefined =>
  [name.replace(/^(x-)?(pagination-|paging-|wp-)?/, ""), name.replace(VENDOR_PREFIX, "")]
    .map(foldName)
    .find((folded) => IN_HEADERS.some((pattern) => pattern.test(folded)));

/** Whether a reply's header, named in lower case, can say that more follows. */
export const isPagingHeader = (name: string): boolean =>
  ["link", "content-range", "warning"].includes(name) || pagingFieldOfHeader(name) !== undefined;
