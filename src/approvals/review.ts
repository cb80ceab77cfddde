// Which drafts and plans a person may see on a page.
import type { Person } from "../auth/identity/caller.ts";
import { USER_ID } from "../auth/identity/people.ts";
import { Failure } from "../base/failure.ts";
import { directory, userState } from "../state/env.ts";
import type { Gateway } from "../state/gateway.ts";
import type { Draft, DraftSummary } from "../state/stores/drafts/types.ts";
import { belongsToTenants, holdsApproverRole, isOwnDraft, mayApprove } from "./rights.ts";

export interface Reviewable<Kind = Draft> {
  authorId: string;
  draft: Kind;
  mayApprove: boolean;
}

async function asReviewable<Kind extends DraftSummary>(
  gateway: Gateway,
  viewer: Person,
  authorId: string,
  draft: Kind,
): Promise<Reviewable<Kind> | undefined> {
  const maySee =
    isOwnDraft(viewer, authorId, draft) ||
    (holdsApproverRole(viewer, draft) && (await belongsToTenants(gateway, viewer, draft, "recent")));
  return maySee ? { authorId, draft, mayApprove: mayApprove(viewer, authorId, draft) } : undefined;
}

/** A draft, plan or step for its page. There is nothing where it does not exist or is not this person's to see. */
export async function openDraft(
  gateway: Gateway,
  viewer: Person,
  authorId: string,
  id: string,
): Promise<Reviewable | undefined> {
  if (!USER_ID.test(authorId)) return undefined;
  const author = userState(gateway.env, authorId);
  // Ask for the account first: any other call would create storage for an id that a stranger made up.
  if (authorId !== viewer.userId && !(await author.loadAccount())) return undefined;
  const draft = await author.drafts.get(id);
  if (!draft?.step) return draft && asReviewable(gateway, viewer, authorId, draft);
  // A step is for whoever may see its plan, and is approved only with it.
  const plan = await openDraft(gateway, viewer, authorId, draft.step.planId);
  return plan && { authorId, draft, mayApprove: false };
}

/** Loads drafts or steps of one author whole, in as few calls as their size allows. */
export async function loadDrafts(gateway: Gateway, authorId: string, ids: string[]): Promise<Draft[]> {
  const drafts: (Draft | undefined)[] = [];
  while (drafts.length < ids.length)
    drafts.push(...(await userState(gateway.env, authorId).drafts.getMany(ids.slice(drafts.length))));
  return drafts.filter((draft) => draft !== undefined);
}

/** Every unsettled draft and plan that this person may see, oldest first, and by service why others were not checked. */
export async function inboxOf(gateway: Gateway, viewer: Person) {
  const others = await directory(gateway.env).pending.authorsFor(viewer.userId, viewer.roles);
  const lists = await Promise.all(
    [...new Set([viewer.userId, ...others])].map(async (authorId) => ({
      authorId,
      drafts: await userState(gateway.env, authorId).drafts.unsettled(),
    })),
  );
  const found: Reviewable<DraftSummary>[] = [];
  const troubles = new Map<string, string>();
  for (const { authorId, drafts } of lists)
    for (const draft of drafts) {
      if (troubles.has(draft.service) && !isOwnDraft(viewer, authorId, draft)) continue;
      const reviewable = await asReviewable(gateway, viewer, authorId, draft).catch((error) => {
        if (!(error instanceof Failure)) throw error;
        troubles.set(draft.service, error.message);
      });
      if (reviewable) found.push(reviewable);
    }
  return { all: found.sort((a, b) => a.draft.createdAt - b.draft.createdAt), troubles };
}
