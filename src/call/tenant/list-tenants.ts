import type { Step } from "../../audit/invocation.ts";
import { runStep } from "../../audit/steps.ts";
import { evaluateOrNull } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import { isNumeric, isRecord, textOf } from "../../base/json.ts";
import type { Membership } from "../../config/tenants.ts";
import type { Tenant } from "../../policy/call.ts";
import { admitLookUp } from "../look-up.ts";
import { rowsFetched } from "../paging/doubts.ts";
import { type ListState, startList } from "../paging/list-state.ts";
import { pageFetcher, withLargestPages } from "../paging/page-fetcher.ts";
import { MIN_TRUSTED_PAGE_SIZE } from "../paging/progress.ts";
import { readPages } from "../paging/read-pages.ts";
import { lacksData } from "../paging/sole-reply.ts";
import { NO_INPUT } from "../request/from-values.ts";

/** A JMESPath expression that is only keys and dots, and so can also tell the paging code where the rows are. */
const PLAIN_PATH = /^\w+(\.\w+)*$/;

function tenantsIn(source: Membership, data: unknown): Tenant[] {
  const rows = evaluateOrNull(source.rows, data);
  // XML writes a list of one row as that row.
  return (Array.isArray(rows) ? rows : [rows].filter(isRecord)).flatMap((row) => {
    const [id, label] = [evaluateOrNull(source.id, row), evaluateOrNull(source.label, row)];
    const isUsable = (typeof id === "string" && id !== "") || isNumeric(id);
    if (!isUsable) return [];
    return {
      id: typeof id === "number" ? id : textOf(id),
      label: typeof label === "string" ? label.slice(0, 200) : undefined,
    };
  });
}

/**
 * Whether the upstream ignores the paging that its document declares. It then repeats a short first page, and that page
 * is the whole list.
 */
const ignoresPaging = ({ end, more, rowCount }: ListState) =>
  end?.doubt === "repeated" && more === "unknown" && rowCount < MIN_TRUSTED_PAGE_SIZE;

/**
 * Lists every tenant that one configured read returns. It throws rather than return part of the list: one of several
 * tenants could then pass for the only one, and a total over all of them would be wrong.
 */
export function listTenants(parent: Step, source: Membership, linkTenantId: string | undefined): Promise<Tenant[]> {
  return runStep(parent, "look_up", async (step) => {
    const purpose = "membership";
    step.record.purpose = purpose;
    const call = await admitLookUp(step, source.service, source, { purpose, base: NO_INPUT });
    const rows = PLAIN_PATH.test(source.rows) ? source.rows : call.settings.rows;
    const asList = { ...call, settings: { ...call.settings, rows } };
    const start = startList(asList, withLargestPages(step, call, {}));
    const { pages, state, failure } = await readPages(
      step,
      asList,
      start,
      pageFetcher(step, call, { fresh: true, linkTenantId }),
    );
    if (failure && pages.length === 0) throw failure;
    // Report a refused later page as an outage. After a refusal, `firstNonEmptyList` would move on to the next source.
    if ((!state.end?.proof && !ignoresPaging(state)) || pages.some(({ answer }) => lacksData(asList, answer)))
      throw new Failure(
        failure?.type === "rate_limited" ? "rate_limited" : "upstream_failure",
        `The list of your tenants could not be read to its end. ${rowsFetched(state)}. Try again; if this stays, the gateway's owner should check the \`paging\` of ${source.operation}.`,
        { retryable: true, retryAfter: failure?.details.retryAfter },
      );
    const tenants = pages.flatMap(({ answer }) => tenantsIn(source, answer.data));
    return [...new Map(tenants.map((tenant) => [String(tenant.id), tenant])).values()];
  });
}
