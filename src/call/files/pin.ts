import type { Call } from "../call.ts";
import type { CallContext } from "../context.ts";

export interface PinnedFile {
  /** Where it stands in the request, as in `body.receipt`. */
  field: string;
  handle?: string;
  name: string;
  mediaType: string;
  size: number;
  sha256: string;
}

/** Describes the files that a call carries, and keeps uploaded ones for a draft until it releases them or `until`. */
export async function pinFiles(
  _context: CallContext,
  _call: Call,
  _draftId: string,
  _until: number,
): Promise<PinnedFile[]> {
  return [];
}

export async function releaseFiles(
  _context: Pick<CallContext, "gateway">,
  _userId: string,
  _draftId: string,
): Promise<void> {}
