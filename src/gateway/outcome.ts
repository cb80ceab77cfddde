import type { Failure } from "../base/failure.ts";
import type { Source } from "../call/shape/source.ts";
import type { Tenant } from "../policy/call.ts";
import type { DraftSummary } from "../state/stores/drafts/types.ts";
import type { Block } from "../upstream/block.ts";

/**
 * The upstream's answer, whole. Fields that configuration withholds are gone, but nothing is selected or cut: that is
 * up to the way in, so a script gets all of it.
 */
export interface Done {
  status: "done";
  data: unknown;
  warnings: string[];
  tenant?: Tenant;
  source?: Source;
  /** Images and files that travel beside `data`. */
  blocks?: Block[];
}

export interface WriteDone extends Done {
  effect: "write";
  /** The `select` that the write was made with, which is still to be applied to `data`. */
  select?: string;
}

/** The write is stored as a draft, and nothing was sent. */
export interface NeedsApproval {
  status: "needs_approval";
  draft: DraftSummary;
  warnings: string[];
}

export interface Failed {
  status: "failed";
  failure: Failure;
}

export const failed = (failure: Failure): Failed => ({ status: "failed", failure });
