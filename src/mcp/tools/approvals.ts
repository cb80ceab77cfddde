import { z } from "zod";
import { approvalOf, draftsOf } from "../../approvals/draft.ts";
import { outOfReach } from "../../approvals/rights.ts";
import type { RequestContext, Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { sizeOf } from "../../call/shape/cut.ts";
import type { ServiceEntry } from "../../catalog/format.ts";
import { commit } from "../../gateway/commit.ts";
import { mayHaveEffect } from "../../policy/decide.ts";
import { fixedTool, fixedToolset } from "../fixed-tool.ts";
import type { Result } from "../result/envelope.ts";
import { LOCAL_READ } from "../toolset.ts";
import { commitMany } from "./commit-many.ts";
import { usableNarrowTools } from "./narrow.ts";
import { writableServices } from "./usable.ts";

const MAX_IDS = 200;
const PAGE = 100;

const needsApproval = (service?: ServiceEntry) =>
  Object.keys(service?.kinds ?? {}).some((kind) => kind.endsWith(" approve"));
const exists = ({ gateway, server }: RequestContext) =>
  server.reach.some((name) => needsApproval(gateway.manifest.services[name]));
const listed = (context: RequestContext) =>
  writableServices(context).some(needsApproval) ||
  usableNarrowTools(context).some(([, { route }]) => route.writes === "approve");

function requireWriting(context: RequestContext): void {
  if (!mayHaveEffect(context, "write"))
    throw new Failure("forbidden", "Nothing was sent: this connection may not write here.");
}

async function listDrafts(step: Step, { cursor }: { cursor?: string }): Promise<Result> {
  requireWriting(step);
  const { server, gateway } = step;
  const page = await draftsOf(step).list(PAGE + 1, cursor);
  const data: object[] = [];
  let [room, last] = [gateway.manifest.config.limits.resultBytes - 300, undefined as string | undefined];
  for (const draft of page.slice(0, PAGE)) {
    const { id, state, service, operation, summary, tenant, createdAt, decision } = draft;
    const open = state === "waiting" || state === "outcome_unknown";
    const shown = {
      id,
      state,
      service,
      operation,
      summary,
      tenant,
      createdAt: new Date(createdAt).toISOString(),
      reason: decision?.reason,
      ...(open && approvalOf(step, draft)),
    };
    const mine = draft.server === server.name && !(await outOfReach(step, draft));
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
    run(step, { id, ids }) {
      requireWriting(step);
      if ((id === undefined) === (ids === undefined))
        throw new Failure("schema_validation", "Give either `id` or `ids`.");
      return ids ? commitMany(step, ids) : commit(step, id as string);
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
