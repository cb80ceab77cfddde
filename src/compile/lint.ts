import { routeKey } from "../catalog/format.ts";
import { branchesOf, typesOf, view } from "../catalog/schema-view.ts";
import type { LintRule } from "../config/lint.ts";
import type { CompiledOperation, CompiledService } from "./compilation.ts";
import { takesPosition } from "./operation/paging.ts";
import type { Skipped } from "./operation/read.ts";

/** `high` can give a wrong result or no tool at all, `medium` causes failed calls, and `low` only hinders search. */
export type Severity = "high" | "medium" | "low";
const SEVERITIES: Severity[] = ["high", "medium", "low"];

export interface Finding {
  service: string;
  rule: LintRule;
  severity: Severity;
  problem: string;
  fix: string;
  operations: string[];
}

interface Rule extends Pick<Finding, "rule" | "severity" | "problem" | "fix"> {
  find(service: CompiledService): CompiledOperation[];
}

function hasUntypedBody({ operation: { body } }: CompiledOperation, { schemas }: CompiledService): boolean {
  if (!body || body.kind === "text" || body.kind === "binary") return false;
  const whole = view(body.schema, schemas);
  const flat = whole.items ? view(whole.items, schemas) : whole;
  const described =
    Object.keys({ ...flat.properties, ...flat.patternProperties }).length > 0 ||
    branchesOf(flat).length > 0 ||
    typeof flat.additionalProperties === "object";
  return (
    !described &&
    flat.additionalProperties !== false &&
    typesOf(flat).every((type) => ["object", "array", "null"].includes(type))
  );
}

/** A list with no position, size or total is returned whole, so it needs no paging. */
function hasUnknownPaging({ route, operation }: CompiledOperation): boolean {
  const { paging } = operation.settings ?? {};
  if (route.effect !== "read" || paging === false || paging?.style) return false;
  return takesPosition(operation) || Boolean(paging?.size ?? paging?.total ?? paging?.more);
}

const RULES: Rule[] = [
  {
    rule: "unknown-paging",
    severity: "high",
    problem: "lists that come in pages which monban cannot follow",
    fix: "Set `paging` under the service's `operations`, or `paging: false` where the list is always whole.",
    find: ({ operations }) => operations.filter(hasUnknownPaging),
  },
  {
    rule: "untyped-body",
    severity: "medium",
    problem: "bodies without declared fields, so agents guess and nothing is checked",
    fix: "Give the body's schema `properties`, in the document or an overlay.",
    find: (service) => service.operations.filter((each) => hasUntypedBody(each, service)),
  },
  {
    rule: "no-summary",
    severity: "low",
    problem: "no summary, which is what search shows",
    fix: 'Set `summary` under the service\'s `operations`, or run "npx --no monban enrich".',
    find: ({ operations }) => operations.filter(({ hasSummary }) => !hasSummary),
  },
  {
    rule: "duplicate-summary",
    severity: "low",
    problem: "summaries that others share, so agents cannot tell them apart",
    fix: 'Give each its own `summary`, or run "npx --no monban enrich".',
    find: ({ operations }) => sharingSummaries(operations),
  },
  {
    rule: "no-operation-id",
    severity: "low",
    problem: "no operationId, so a tool's name changes with its path",
    fix: "Add an operationId, or set `name` under the service's `operations`.",
    // Generic tools call by path, so this matters only for an operation that is a tool of its own.
    find: ({ operations }) => operations.filter(({ route, operation }) => route.tool && !route.id && !operation.name),
  },
];

export function sharingSummaries(operations: CompiledOperation[]): CompiledOperation[] {
  const groups = Map.groupBy(
    operations.filter(({ hasSummary }) => hasSummary),
    ({ route }) => route.summary.toLowerCase(),
  );
  return [...groups.values()].filter(({ length }) => length > 1).flat();
}

/** The findings of every rule but those in `ignore`, by severity and then by how many operations they concern. */
export function lint(
  services: Record<string, CompiledService>,
  reports: { name: string; skipped: Skipped[] }[],
  ignore: LintRule[] = [],
): Finding[] {
  const skipped = reports.map(
    ({ name, skipped }): Finding => ({
      service: name,
      rule: "skipped",
      severity: "high",
      problem: "skipped, so agents cannot call them",
      fix: "Correct each in the document or an overlay, or `exclude` it.",
      operations: skipped
        .filter(({ byDesign }) => !byDesign)
        .map(({ method, path, reason }) => `${method} ${path}: ${reason}`),
    }),
  );
  const found = RULES.flatMap(({ find, ...rule }) =>
    Object.entries(services).map(([name, service]) => ({
      service: name,
      ...rule,
      operations: find(service).map(({ route }) => routeKey(route)),
    })),
  );
  return [...skipped, ...found]
    .filter(({ rule, operations }) => operations.length > 0 && !ignore.includes(rule))
    .toSorted(
      (a, b) =>
        SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || b.operations.length - a.operations.length,
    );
}
