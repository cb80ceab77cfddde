import type { DataFacts } from "../../base/expression/mistakes.ts";
import { valueAt } from "../../base/paths.ts";
import type { Call } from "../../policy/call.ts";
import { mediaTypeOf } from "../../upstream/decode/reply-headers.ts";
import { isCutShort } from "../paging/cut-lists.ts";
import type { Pages } from "../paging/fetch-pages.ts";
import { visibleFields } from "./visible.ts";

/** What helps to tell a mistake in `select` from an expression that is right for this reply. */
export function dataFacts(call: Call, { first, shortfall, rowKeys }: Pages, data: unknown): DataFacts {
  const rows = rowKeys && valueAt(data, rowKeys);
  return {
    mayBeXml: /[/+]xml$/.test(mediaTypeOf(first.reply.headers)),
    // A field that configuration withholds is missing for good, so it does not count as declared.
    outline: call.request.narrow ? undefined : visibleFields(call, call.operation.reply),
    // The reply's own rows are judged by paging, and a partial result has its own warning.
    isCutShort: (parent, name) => !shortfall && parent[name] !== rows && isCutShort(parent, name),
  };
}
