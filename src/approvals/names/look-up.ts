// Looks up the names for a draft or a plan in as few requests as it can. A failure here never fails the draft.
import type { RequestContext, Step } from "../../audit/invocation.ts";
import { beforeReading, Recent } from "../../auth/recent.ts";
import { logError } from "../../base/log.ts";
import type { ListState } from "../../call/paging/list.ts";
import type { Draft } from "../../state/stores/drafts/types.ts";
import type { PreparedWrite } from "../prepare.ts";
import { draftsOf } from "../save.ts";
import type { NameQuery } from "./queries.ts";
import { type NameReply, type NameTask, performNameTask } from "./read.ts";

/**
 * Names by a query's key, and then by id. Null means that there is no such record. An id that is missing could not be
 * looked up. It is stored as JSON, so a change here must still read what was stored.
 */
export type Names = Record<string, Record<string, string | null>>;

type Found = Map<string, string | null>;
type Perform = (task: NameTask) => Promise<NameReply>;

const DRAFT_LIMITS = { requests: 20, durationMs: 8000 };
const PLAN_LIMITS = { requests: 600, durationMs: 20_000 };
// Up to this many ids are read one by one, because a list can take more requests than that.
const MAX_IDS_WITHOUT_LIST = 2;
const MAX_LIST_PAGES = 30;
const CONCURRENCY = 3;

// A burst of drafts names the same few records, and upstreams count every request.
const recentNames = new Recent<string>();

async function inGroups<T>(items: T[], work: (item: T) => Promise<void>): Promise<void> {
  for (let start = 0; start < items.length; start += CONCURRENCY)
    await Promise.all(items.slice(start, start + CONCURRENCY).map(work));
}

async function answerQuery({ reads, ids }: NameQuery, found: Found, perform: Perform): Promise<void> {
  const { list, read } = reads;
  const missing = () => ids.filter((id) => !found.has(id));
  async function ask(task: NameTask): Promise<NameReply> {
    const reply = await perform(task);
    for (const [id, name] of reply.found) found.set(id, name);
    return reply;
  }

  const needsList = () => missing().length > (read ? MAX_IDS_WITHOUT_LIST : 0);
  // A list is given up once it has cost as many requests as reading each record would.
  const maxPages = read ? Math.min(ids.length, MAX_LIST_PAGES) : MAX_LIST_PAGES;
  let state: ListState | undefined;
  for (let page = 0; list && page < maxPages && needsList(); page++) {
    const reply = await ask({ kind: "names", reads, list, ids: missing(), state });
    // A list may leave archived records out, so it proves an id missing only if there is no read of a single record.
    if (reply.isWholeList && !read) for (const id of missing()) found.set(id, null);
    state = reply.state;
    if (!state || reply.failed) break;
  }

  let hasFailed = false;
  await inGroups(missing(), async (id) => {
    if (read && !hasFailed && (await ask({ kind: "names", reads, read, id })).failed) hasFailed = true;
  });
}

function mergedQueries(writes: PreparedWrite[]): NameQuery[] {
  const byKey = Map.groupBy(
    writes.flatMap(({ nameQueries = [] }) => nameQueries),
    ({ key }) => key,
  );
  return Array.from(byKey.values(), (same) => ({
    ...(same[0] as NameQuery),
    ids: [...new Set(same.flatMap(({ ids }) => ids))],
  }));
}

async function lookUpNames(
  { caller, server }: RequestContext,
  writes: PreparedWrite[],
  send: Perform,
  limits: typeof DRAFT_LIMITS,
): Promise<Names> {
  const failure: NameReply = { found: [], failed: true };
  const deadline = Date.now() + limits.durationMs;
  let requests = 0;
  const perform: Perform = async (task) =>
    ++requests > limits.requests || Date.now() > deadline ? failure : send(task).catch(() => failure);

  const names: Names = {};
  await inGroups(mergedQueries(writes), async (query) => {
    const cacheKey = (id: string) => `${caller.connectionId} ${caller.scopes} ${server.name} ${query.key} ${id}`;
    const known = query.ids.flatMap((id) => {
      const name = recentNames.get(cacheKey(id));
      return name === undefined ? [] : [[id, name] as const];
    });
    const found: Found = new Map(known);
    const readAt = beforeReading();
    await answerQuery(query, found, perform);
    for (const [id, name] of [...found].slice(known.length))
      if (name !== null) recentNames.set(cacheKey(id), caller.userId, name, readAt);
    names[query.key] = Object.fromEntries(found);
  });
  return names;
}

/** The names for one draft, within what is left of its call's budget. */
export function namesForDraft(step: Step, write: PreparedWrite): Promise<Names> {
  const deadline = Math.min(step.invocation.deadline, Date.now() + DRAFT_LIMITS.durationMs);
  const hurried = { ...step, invocation: { ...step.invocation, deadline } };
  return lookUpNames(step, [write], (task) => performNameTask(hurried, task), DRAFT_LIMITS);
}

/** The names for all the steps of a plan. `send` spreads the requests over as many invocations as they need. */
export async function namesForPlan(context: RequestContext, writes: PreparedWrite[], send: Perform): Promise<Names> {
  if (writes.every(({ metadata }) => metadata.approvalFree)) return {};
  return lookUpNames(context, writes, send, PLAN_LIMITS);
}

/** A plan holds the names for all its steps. */
export async function storeNames(context: RequestContext, { id }: Draft, names: Names): Promise<void> {
  if (Object.keys(names).length === 0) return;
  try {
    await draftsOf(context).setNames(id, JSON.stringify(names));
  } catch (error) {
    logError(error);
  }
}

export const namesOf = ({ names }: Draft): Names => (names === undefined ? {} : JSON.parse(names));
