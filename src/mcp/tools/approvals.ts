import { z } from "zod";
import type { DraftContent } from "../../approvals/content.ts";
import { approvalOf, draftsOf } from "../../approvals/draft.ts";
import type { RequestContext, Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { parseJson } from "../../base/json.ts";
import { sizeOf } from "../../call/shape/cut.ts";
import { decideStoredWrite } from "../../call/stored-write.ts";
import type { ServiceEntry } from "../../catalog/format.ts";
import { commit } from "../../gateway/commit.ts";
import { requireAllowed } from "../../policy/decide.ts";
import { visibleServices } from "../../policy/listing.ts";
import { type DraftSummary, shownTenant } from "../../state/stores/drafts.ts";
import { resultOfWrite } from "../call-operation.ts";
import { fixedTool, fixedToolset } from "../fixed-tool.ts";
import type { Result } from "../result/envelope.ts";
import { LOCAL_READ } from "../toolset.ts";
import { commitMany } from "./commit-many.ts";
import { usableNarrowTools } from "./usable.ts";

const MAX_IDS = 200;
const PAGE = 100;

const needsApproval = (service?: ServiceEntry) =>
  Object.keys(service?.kinds ?? {}).some((kind) => kind.endsWith(" approve"));
const exists = ({ gateway, server }: RequestContext) =>
  server.reach.some((name) => needsApproval(gateway.manifest.services[name]));
const listed = (context: RequestContext) =>
  visibleServices(context, "write").some(needsApproval) ||
  usableNarrowTools(context).some(([, { route }]) => route.writes === "approve");

async function maySee(step: Step, draft: DraftSummary): Promise<boolean> {
  async function loadRequest() {
    const content = (await draftsOf(step).get(draft.id))?.content;
    return content === undefined ? undefined : (parseJson(content) as DraftContent).request;
  }
  return draft.server === step.server.name && (await decideStoredWrite(step, { ...draft, loadRequest })).allowed;
}

async function listDrafts(step: Step, { cursor }: { cursor?: string }): Promise<Result> {
  requireAllowed(step, { effect: "write" });
  const { gateway } = step;
  const page = await draftsOf(step).list(PAGE + 1, cursor);
  const data: object[] = [];
  let [room, last] = [gateway.manifest.config.limits.resultBytes - 300, undefined as string | undefined];
  for (const draft of page.slice(0, PAGE)) {
    const { id, state, service, operation, summary, createdAt, decision } = draft;
    const open = state === "waiting" || state === "outcome_unknown";
    const shown = {
      id,
      state,
      service,
      operation,
      summary,
      tenant: shownTenant(draft),
      createdAt: new Date(createdAt).toISOString(),
      reason: decision?.reason,
      ...(open && approvalOf(step, draft)),
    };
    const mine = await maySee(step, draft);
    room -= mine ? sizeOf(shown) + 1 : 0;
    if (room < 0 && data.length > 0) break;
    if (mine) data.push(shown);
    last = id;
  }
  if (page.at(-1)?.id === last) return { envelope: { outcome: data.length > 0 ? "ok" : "empty", data } };
  return {
    envelope: {
      outcome: "partial",
      data,
      next: { cursor: last },
      warnings: ["Older drafts follow: call again with `next`."],
    },
  };
}

export const approvalTools = fixedToolset([
  fixedTool({
    name: "commit",
    title: "Send approved drafts",
    description:
      "Sends a draft that a person has approved, once. Repeating it returns the stored result. Give `id`, or `ids` for many.",
    annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: true },
    input: { id: z.string().max(100).optional(), ids: z.array(z.string().max(100)).min(1).max(MAX_IDS).optional() },
    advertise: () => ({ id: { type: "string" }, ids: { type: "array", items: { type: "string" } } }),
    exists,
    listed,
    async run(step, { id, ids }) {
      requireAllowed(step, { effect: "write" });
      if ((id === undefined) === (ids === undefined))
        throw new Failure("schema_validation", "Give either `id` or `ids`.");
      return ids ? commitMany(step, ids) : resultOfWrite(step, await commit(step, id as string));
    },
  }),
  fixedTool({
    name: "drafts",
    title: "List drafts",
    description: "Lists your drafts with their states, newest first.",
    annotations: LOCAL_READ,
    input: { cursor: z.string().optional() },
    exists,
    listed,
    run: listDrafts,
  }),
]);
