import type { Step } from "../audit/invocation.ts";
import type { AdmittedCall } from "../policy/call.ts";
import type { Draft } from "../state/stores/drafts/types.ts";
import { destinationOf, fingerprintOf } from "./fingerprint.ts";
import { namesForDraft, storeNames } from "./names/look-up.ts";
import { prepareWrite } from "./prepare.ts";
import { draftsOf, saveDraft } from "./save.ts";
import { duplicateWarnings } from "./warnings.ts";

const SAME_DRAFT =
  "This is the draft that an identical request made earlier, so it will be sent once. If a second write is meant, call again with `duplicate: true`.";

async function findIdentical(step: Step, call: AdmittedCall): Promise<Draft | undefined> {
  const { fingerprint } = await fingerprintOf(step, call);
  return draftsOf(step).findOpen(fingerprint, step.server.name, await destinationOf(step, call));
}

async function createDraft(step: Step, call: AdmittedCall) {
  const write = await prepareWrite(step, call);
  const names = await namesForDraft(step, write);
  const saved = await saveDraft(step, write, [], call.request.duplicate);
  if (saved.isNew) await storeNames(step, saved.draft, names);
  return saved;
}

/** Stores an admitted write for a person to approve. An identical draft that is still open is returned in its place. */
export async function draftWrite(step: Step, call: AdmittedCall): Promise<{ draft: Draft; warnings: string[] }> {
  const { duplicate } = call.request;
  // Look for an identical open draft first, which saves the look-ups that a new draft needs.
  const identical = duplicate ? undefined : await findIdentical(step, call);
  const { draft, isNew } = identical ? { draft: identical, isNew: false } : await createDraft(step, call);
  Object.assign(step.record, { decision: "drafted", approvalId: draft.id });
  // An agent that asked for a duplicate needs no warning about the open draft.
  const duplicates = duplicateWarnings(draft, { includeOpen: isNew && !duplicate });
  return { draft, warnings: [...call.warnings, ...(isNew ? [] : [SAME_DRAFT]), ...duplicates] };
}
