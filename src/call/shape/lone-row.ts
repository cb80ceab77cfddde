import { isRecord } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import { mediaTypeOf } from "../../upstream/decode/reply-headers.ts";
import type { Pages } from "../paging/fetch-pages.ts";

/** For a caller whose use of the data cannot be watched: says that an XML list has one row, and so is no array. */
export function loneRowWarnings({ first, data, rowKeys }: Pages): string[] {
  if (!/xml$/.test(mediaTypeOf(first.reply.headers)) || !rowKeys || !isRecord(valueAt(data, rowKeys))) return [];
  return [
    `The XML reply has a single row, so \`${rowKeys.join(".")}\` is an object and not an array. Wrap it, as in [rows].flat(), before counting or looping.`,
  ];
}
