import { z } from "zod";
import { approvalOf, draftsOf } from "../../approvals/save.ts";
import type { RequestContext, Step } from "../../audit/invocation.ts";
import { expressionProblem } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import { sizeOf } from "../../call/shape/cut.ts";
import { hasDrafts, hasWrites } from "../../catalog/format.ts";
import { declaresWrites } from "../../catalog/saved-script.ts";
import { decideDraft } from "../../gateway/commit/stored.ts";
import { requireAllowed } from "../../policy/decide.ts";
import { visibleServices } from "../../policy/listing.ts";
import { mayRunScripts, serverHasScripts, usableSavedScripts } from "../../policy/scripts.ts";
import type { DraftSummary } from "../../state/stores/drafts/types.ts";
import { shownTenant } from "../../state/stores/drafts/types.ts";
import { fixedTool, fixedToolset, flag } from "../fixed-tool.ts";
import type { Result } from "../result/envelope.ts";
import { LOCAL_READ } from "../toolset.ts";
import { commitAllApproved } from "./commit-approved.ts";
import { commitByIds, commitOne } from "./commit-many.ts";
import { usableNarrowTools } from "./usable.ts";

const MAX_IDS = 200;
const PAGE = 100;

// A script's writes wait for `commit` even where they need no approval.
const hasWritingScript = (context: RequestContext) =>
  usableSavedScripts(context).some(([, script]) => declaresWrites(script));
const exists = (context: RequestContext) =>
  hasWritingScript(context) ||
  context.server.allServices.some((name) =>
    (serverHasScripts(context) ? hasWrites : hasDrafts)(context.gateway.manifest.services[name]),
  );
const listed = (context: RequestContext) =>
  hasWritingScript(context) ||
  visibleServices(context, "write").some(mayRunScripts(context) ? hasWrites : hasDrafts) ||
  usableNarrowTools(context).some(([, { route }]) => route.writes === "approve");

const maySee = async (step: Step, draft: DraftSummary) =>
  draft.server === step.server.name && (await decideDraft(step, draft)).allowed;

async function listDrafts(step: Step, { cursor }: { cursor?: string }): Promise<Result> {
  requireAllowed(step, { effect: "write" });
  const { gateway } = step;
  const page = await draftsOf(step).list(PAGE + 1, cursor);
  const data: object[] = [];
  let [room, last] = [gateway.manifest.config.limits.resultBytes - 300, undefined as string | undefined];
  for (const draft of page.slice(0, PAGE)) {
    const { id, state, service, operation, summary, createdAt, decision, stepCounts } = draft;
    const open = state === "waiting" || state === "outcome_unknown";
    const shown = {
      id,
      state,
      service,
      operation,
      summary,
      steps: stepCounts,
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
      "Sends an approved draft or plan, once; a repeat gives the stored result. With no `id` or `ids`, all that are approved.",
    annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: true },
    input: {
      id: z.string().max(100).optional(),
      ids: z.array(z.string().max(100)).min(1).max(MAX_IDS).optional(),
      wait: flag.optional(),
      skipFailed: flag.optional(),
      select: z.string().optional(),
    },
    advertise: () => ({
      id: { type: "string" },
      ids: { type: "array", items: { type: "string" } },
      wait: { type: "boolean" },
      skipFailed: { type: "boolean" },
      select: { type: "string" },
    }),
    exists,
    listed,
    run(step, { id, ids, ...args }) {
      requireAllowed(step, { effect: "write" });
      if (id !== undefined && ids !== undefined) throw new Failure("schema_validation", "Give either `id` or `ids`.");
      const problem = args.select && expressionProblem(args.select);
      if (problem)
        throw new Failure("schema_validation", `Nothing was sent: \`select\` is not valid JMESPath: ${problem}.`);
      if (id !== undefined) return commitOne(step, id, args);
      return ids ? commitByIds(step, ids, args) : commitAllApproved(step, args);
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
