// Which drafts and plans a person may see on a page.
import type { Person } from "../auth/identity/caller.ts";
import { USER_ID } from "../auth/identity/people.ts";
import { Failure } from "../base/failure.ts";
import { directory, userState } from "../state/env.ts";
import type { Gateway } from "../state/gateway.ts";
import { type Draft, type DraftSummary, isOpen } from "../state/stores/drafts/types.ts";
import { belongsToTenants, holdsApproverRole, isOwnDraft, mayApprove } from "./rights.ts";

// The inbox makes up to four calls to Durable Objects for each author, and an invocation may make 1,000.
export const MAX_INBOX_AUTHORS = 150;
const MAX_COMPARED_PLANS = 20;
const RECENT_MS = 7 * 86_400_000;
const MAX_RECENT_PER_AUTHOR = 100;

export interface Reviewable<Kind = Draft> {
  authorId: string;
  draft: Kind;
  mayApprove: boolean;
  /** Whether this person may reject, send or settle it. The owner and auditors may only read other people's. */
  mayDecide: boolean;
  /** Set for the caller of a saved script who is not its approver. Its writes can hold what they may not read. */
  withholdsValues?: boolean;
}

async function asDecidable<Kind extends DraftSummary>(
  gateway: Gateway,
  viewer: Person,
  authorId: string,
  draft: Kind,
): Promise<Reviewable<Kind> | undefined> {
  const mayDecide =
    isOwnDraft(viewer, authorId, draft) ||
    (holdsApproverRole(viewer, draft) && (await belongsToTenants(gateway, viewer, draft, "recent")));
  return mayDecide ? { authorId, draft, mayDecide, mayApprove: mayApprove(viewer, authorId, draft) } : undefined;
}

/**
 * Whether the author exists. It asks only for the account, because any other call would create storage for a made-up
 * id.
 */
async function isKnownAuthor(gateway: Gateway, viewer: Person, authorId: string): Promise<boolean> {
  if (authorId === viewer.userId) return true;
  return USER_ID.test(authorId) && Boolean(await userState(gateway.env, authorId).loadAccount());
}

/** A draft, plan or step for its page. There is nothing where it does not exist or is not this person's to see. */
export async function openDraft(
  gateway: Gateway,
  viewer: Person,
  authorId: string,
  id: string,
): Promise<(Reviewable & { plan?: Draft }) | undefined> {
  if (!(await isKnownAuthor(gateway, viewer, authorId))) return undefined;
  const draft = await userState(gateway.env, authorId).drafts.get(id);
  if (!draft) return undefined;
  if (draft.step) {
    // A step is for whoever may see its plan, and is approved only with it.
    const found = await openDraft(gateway, viewer, authorId, draft.step.planId);
    return found && { ...found, draft, plan: found.draft, mayApprove: false };
  }
  const mayRead = viewer.owner || viewer.roles.includes(gateway.manifest.config.audit.role);
  const readOnly = mayRead ? { authorId, draft, mayApprove: false, mayDecide: false } : undefined;
  const found = (await asDecidable(gateway, viewer, authorId, draft)) ?? readOnly;
  const isOnlyCaller = !mayRead && isOwnDraft(viewer, authorId, draft) && (draft.approvalFree || !found?.mayApprove);
  return found && draft.savedScript && isOnlyCaller ? { ...found, withholdsValues: true } : found;
}

/** Loads drafts or steps of one author whole, in as few calls as their size allows. It stops past `maxLength`. */
export async function loadDrafts(
  gateway: Gateway,
  authorId: string,
  ids: string[],
  maxLength = Number.POSITIVE_INFINITY,
): Promise<Draft[]> {
  const drafts: (Draft | undefined)[] = [];
  const length = () => drafts.reduce((sum, draft) => sum + (draft?.content?.length ?? 0), 0);
  while (drafts.length < ids.length && length() < maxLength)
    drafts.push(...(await userState(gateway.env, authorId).drafts.getMany(ids.slice(drafts.length))));
  return drafts.filter((draft) => draft !== undefined);
}

/** Those of one author's single drafts that this person may decide. Plans and their steps are left out. */
export async function openSingleDrafts(gateway: Gateway, viewer: Person, authorId: string, ids: string[]) {
  if (!(await isKnownAuthor(gateway, viewer, authorId))) return [];
  const found: Reviewable[] = [];
  for (const draft of await loadDrafts(gateway, authorId, ids)) {
    const reviewable = !draft.plan && !draft.step && (await asDecidable(gateway, viewer, authorId, draft));
    if (reviewable) found.push(reviewable);
  }
  return found;
}

/** The writes among these drafts and plans that are still to be sent, with what each watches. */
export async function openWritesOf(
  gateway: Gateway,
  drafts: Pick<Reviewable<DraftSummary>, "authorId" | "draft">[],
): Promise<Pick<Draft, "id" | "watches">[]> {
  const open = drafts.filter(({ draft }) => isOpen(draft));
  const plans = open.filter(({ draft }) => draft.plan).slice(-MAX_COMPARED_PLANS);
  const steps = await Promise.all(
    plans.map(async ({ authorId, draft }) => await userState(gateway.env, authorId).plans.steps(draft.id)),
  );
  return [...open.map(({ draft }) => draft).filter(({ plan }) => !plan), ...steps.flat().filter(isOpen)];
}

/**
 * Every unsettled or lately ended draft and plan that this person may decide, oldest first. `troubles` says, by
 * service, why other people's could not be checked.
 */
export async function inboxOf(gateway: Gateway, viewer: Person) {
  const others = await directory(gateway.env).pending.authorsFor(viewer.userId, viewer.roles);
  const authors = [...new Set([viewer.userId, ...others])];
  const lists = await Promise.all(
    authors.slice(0, MAX_INBOX_AUTHORS).map(async (authorId) => {
      const { drafts } = userState(gateway.env, authorId);
      const unsettled = await drafts.unsettled();
      const ended = await drafts.endedSince(Date.now() - RECENT_MS, MAX_RECENT_PER_AUTHOR);
      return { authorId, drafts: new Map([...unsettled, ...ended].map((draft) => [draft.id, draft])).values() };
    }),
  );
  const found: Reviewable<DraftSummary>[] = [];
  const troubles = new Map<string, string>();
  for (const { authorId, drafts } of lists)
    for (const draft of drafts) {
      if (troubles.has(draft.service) && !isOwnDraft(viewer, authorId, draft)) continue;
      const reviewable = await asDecidable<DraftSummary>(gateway, viewer, authorId, draft).catch((error) => {
        if (!(error instanceof Failure)) throw error;
        troubles.set(draft.service, error.message);
      });
      if (reviewable) found.push(reviewable);
    }
  const all = found.sort((a, b) => a.draft.createdAt - b.draft.createdAt);
  return { all, troubles, hasMoreAuthors: authors.length > MAX_INBOX_AUTHORS };
}
