import type { Step } from "../audit/invocation.ts";
import { sha256 } from "../base/bytes.ts";
import { Failure } from "../base/failure.ts";
import { canonicalJson } from "../base/json.ts";
import type { ApprovalPolicy, Draft, DraftMetadata } from "../state/stores/drafts/types.ts";
import type { PlanContent } from "./content.ts";
import type { PreparedWrite } from "./prepare.ts";
import { saveDraft } from "./save.ts";
import { planWarnings } from "./warnings.ts";

const SAME_PLAN =
  "This is the plan that an identical script made earlier, so it will be sent once. If a second one is meant, call again with `duplicate: true`.";

const distinct = <T>(values: T[]): T[] => [...new Map(values.map((value) => [canonicalJson(value), value])).values()];

function policiesOf(steps: DraftMetadata[]): ApprovalPolicy[] {
  const policies = distinct(steps.filter(({ approvalFree }) => !approvalFree).map(({ by, role }) => ({ by, role })));
  if (policies.some(({ by }) => by === "other") && policies.some(({ role }) => role === undefined))
    throw new Failure(
      "forbidden",
      "Nothing was stored: only the author may approve some of these writes, and the author may not approve others, so nobody could approve the plan. Make them in two scripts.",
    );
  return policies;
}

function metadataOf(steps: DraftMetadata[]): DraftMetadata {
  const { watches: _, ...first } = steps[0] as DraftMetadata;
  const policies = policiesOf(steps);
  const tenants = distinct(steps.map(({ tenant }) => tenant));
  const targets = distinct(steps.map(({ service, operation, tenant }) => ({ service, operation, tenant })));
  return {
    ...first,
    ...(policies.find(({ by }) => by === "other") ?? policies[0]),
    summary: distinct(steps.map(({ summary }) => summary))
      .slice(0, 3)
      .join(", "),
    tenant: tenants.length === 1 ? first.tenant : undefined,
    isTenantUnchecked: steps.some(({ isTenantUnchecked }) => isTenantUnchecked) || undefined,
    destination: undefined,
    approvalFree: policies.length === 0 ? true : undefined,
    plan: { steps: steps.length, policies, targets },
  };
}

/** Two steps that use stand-ins are the same write only if the steps that they refer to are the same too. */
async function withDependencies(steps: PreparedWrite[]): Promise<PreparedWrite[]> {
  const result: PreparedWrite[] = [];
  for (const step of steps) {
    const earlier = step.metadata.dependsOn?.map((number) => result[number - 1]?.fingerprint);
    result.push(earlier ? { ...step, fingerprint: await sha256([step.fingerprint, ...earlier].join()) } : step);
  }
  return result;
}

export interface PlanOptions {
  /** What the script's run warned of. The page shows these, and `commit` repeats them. */
  warnings: string[];
  duplicate?: boolean;
}

/** Stores a script's writes as one plan. An identical plan that is still open is returned in its place. */
export async function savePlan(
  step: Step,
  writes: PreparedWrite[],
  { warnings, duplicate }: PlanOptions,
): Promise<{ draft: Draft; warnings: string[] }> {
  const steps = await withDependencies(writes);
  const plan: PreparedWrite = {
    fingerprint: await sha256(`plan ${steps.map(({ fingerprint, metadata }) => [fingerprint, metadata.destination])}`),
    metadata: metadataOf(steps.map(({ metadata }) => metadata)),
    content: JSON.stringify({ warnings } satisfies PlanContent),
    expiresInMs: Math.min(...steps.map(({ expiresInMs }) => expiresInMs)),
    files: { handles: [], extraMs: 0 },
  };
  const { draft, isNew } = await saveDraft(step, plan, steps, duplicate);
  Object.assign(step.record, { decision: "drafted", approvalId: draft.id });
  const stored = await planWarnings(step, draft);
  return { draft, warnings: isNew ? stored : [...new Set([SAME_PLAN, ...warnings, ...stored])] };
}
