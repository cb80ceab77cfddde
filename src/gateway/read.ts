import type { Step } from "../audit/invocation.ts";
import { isBlank } from "../base/expression.ts";
import { deliverFile, linkToLargeFiles } from "../call/files/deliver.ts";
import { fetchPages, type Pages } from "../call/paging/fetch-pages.ts";
import type { Position } from "../call/paging/position.ts";
import { dataFacts } from "../call/shape/data-facts.ts";
import { replyDetails } from "../call/shape/reply-details.ts";
import { sourceOf } from "../call/shape/source.ts";
import { narrowOutput, visibleFields } from "../call/shape/visible.ts";
import { checkedTenant } from "../call/tenant/checked.ts";
import type { AdmittedCall } from "../policy/call.ts";
import type { Done } from "./outcome.ts";

/** Which pages of a list to fetch. */
export interface ReadRange {
  start: Position;
  pages: number;
  /** Bypass the response cache. */
  fresh?: true;
}

export interface ReadDone extends Done {
  effect: "read";
  call: AdmittedCall;
  /** `data` as the upstream wrote it, where nothing has changed it. Passing this on saves serializing `data` again. */
  json?: string;
  /** What was fetched, and whether more follows. */
  pages: Pages;
}

export async function read(step: Step, call: AdmittedCall, range?: ReadRange): Promise<ReadDone> {
  const pages = await fetchPages(step, call, range?.start ?? {}, range?.pages ?? 1, range?.fresh);
  const { first } = pages;
  step.record.upstreamRequestId = first.requestId;

  const { narrow } = call.request;
  const file = first.file && (await deliverFile(step, call, first));
  const whole = file ? file.data : pages.data;
  const visible = file ? file.data : visibleFields(call, pages.data);
  const warnings = [...call.warnings, ...pages.warnings];
  const isCutShort = narrow && dataFacts(call, pages, visible).isCutShort;
  const data =
    narrow && first.outcome === "empty" ? undefined : narrowOutput(step, call, visible, whole, warnings, isCutShort);
  return {
    status: "done",
    effect: "read",
    call,
    data,
    json: data === first.data ? first.json : undefined,
    pages,
    warnings,
    tenant: checkedTenant(step, call),
    source: { ...sourceOf(call, first.reply, pages.data), ...(await replyDetails(step, call, first, pages.pageCount)) },
    blocks: narrow ? (isBlank(data) ? undefined : file?.blocks) : (file?.blocks ?? pages.blocks),
  };
}

/** A read for a tool's result. A script has no use for an MCP tool's files, so `read` alone stores none. */
export async function readWithLinks(step: Step, call: AdmittedCall, range?: ReadRange): Promise<ReadDone> {
  const done = await read(step, call, range);
  const files = await linkToLargeFiles(step, call, done.pages.largeFiles);
  return files && done.source ? { ...done, source: { ...done.source, files } } : done;
}
