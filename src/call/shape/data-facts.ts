import type { DataFacts } from "../../base/expression/mistakes.ts";
import type { Call } from "../../policy/call.ts";
import { mediaTypeOf } from "../../upstream/decode/decode.ts";
import type { Pages } from "../paging/fetch-pages.ts";
import { visibleFields } from "./visible.ts";

/** The usual marks on a list inside a record, such as an invoice's lines, that the upstream gave only in part. */
const isCutShort = (parent: Record<string, unknown>, name: string) =>
  parent.has_more === true ||
  parent.hasMore === true ||
  Boolean(parent.nextRecordsUrl ?? parent[`${name}@odata.nextLink`]);

/** What helps to tell a mistake in `select` from an expression that is right for this reply. */
export function dataFacts(call: Call, { first, shortfall }: Pages): DataFacts {
  return {
    mayBeXml: /[/+]xml$/.test(mediaTypeOf(first.reply.headers)),
    // A field that configuration withholds is missing for good, so it does not count as declared.
    outline: call.request.narrow ? undefined : visibleFields(call, call.operation.reply),
    // A partial result has its own warning.
    isCutShort: shortfall ? undefined : isCutShort,
  };
}
