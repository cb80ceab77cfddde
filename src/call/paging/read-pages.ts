// Rows move between pages as a list changes, so a cached page must not be joined to one that was fetched later.
import type { Step } from "../../audit/invocation.ts";
import { logError } from "../../base/log.ts";
import type { Call } from "../../policy/call.ts";
import { cacheSeconds, forgetReplies } from "../../upstream/cache.ts";
import type { ListState } from "./list-state.ts";
import { type BatchLimits, type FetchPage, type PageBatch, readBatch } from "./reader.ts";

class PartlyCached extends Error {}

/** Reads a batch of pages that all come from the cache, or all from the upstream. */
export async function readPages(
  step: Step,
  call: Call,
  start: ListState,
  fetchPage: FetchPage,
  limits: BatchLimits = {},
): Promise<PageBatch> {
  if (cacheSeconds(call) === 0) return readBatch(step, call, start, fetchPage, limits);
  const readWithoutCache = () => readBatch(step, call, start, (position) => fetchPage(position, true), limits);
  if (start.pages.length > 0) return readWithoutCache();

  let isFirstCached: boolean | undefined;
  const fetchLikeFirst: FetchPage = async (position, fresh) => {
    const answer = await fetchPage(position, fresh);
    isFirstCached ??= answer.cached === true;
    if (!fresh && isFirstCached !== (answer.cached === true)) throw new PartlyCached();
    return answer;
  };
  try {
    const batch = await readBatch(step, call, start, fetchLikeFirst, limits);
    const needsAnotherBatch = limits.pages === undefined && !batch.state.end;
    return isFirstCached && needsAnotherBatch ? readWithoutCache() : batch;
  } catch (error) {
    if (!(error instanceof PartlyCached)) throw error;
    await forgetReplies(step, call).catch(logError);
    return readWithoutCache();
  }
}
