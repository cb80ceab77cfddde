import { routeKey } from "../catalog/format.ts";
import { branchesOf, typesOf, view } from "../catalog/schema-view.ts";
import type { CompiledOperation, CompiledService } from "./compilation.ts";
import { takesPosition } from "./operation/paging.ts";
import type { Skipped } from "./operation/read.ts";

export interface Finding {
  service: string;
  rule: string;
  problem: string;
  fix: string;
  operations: string[];
}

interface Rule extends Pick<Finding, "rule" | "problem" | "fix"> {
  finds(service: CompiledService): CompiledOperation[];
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

function isUnpagedList({ route, operation }: CompiledOperation): boolean {
  const { rows, paging } = operation.settings ?? {};
  return (
    route.effect === "read" && (rows !== undefined || takesPosition(operation)) && paging !== false && !paging?.style
  );
}

/** The worst first: what can mislead, then what hides an operation, then what only costs tokens. */
const RULES: Rule[] = [
  {
    rule: "unknown-paging",
    problem: "lists without known paging, so a first page could pass for the whole",
    fix: "Set `paging` under the service's `operations`, or `paging: false` where the list is always whole.",
    finds: ({ operations }) => operations.filter(isUnpagedList),
  },
  {
    rule: "untyped-body",
    problem: "bodies without declared fields, so agents guess and nothing is checked",
    fix: "Give the body's schema `properties`, in the document or an overlay.",
    finds: (service) => service.operations.filter((each) => hasUntypedBody(each, service)),
  },
  {
    rule: "no-summary",
    problem: "no summary, which is what search shows",
    fix: 'Set `summary` under the service\'s `operations`, or run "monban enrich".',
    finds: ({ operations }) => operations.filter(({ hasSummary }) => !hasSummary),
  },
  {
    rule: "duplicate-summary",
    problem: "summaries that others share, so agents cannot tell them apart",
    fix: 'Give each its own `summary`, or run "monban enrich".',
    finds: ({ operations }) => sharingSummaries(operations),
  },
  {
    rule: "no-operation-id",
    problem: "no operationId, so a tool's name changes with its path",
    fix: "Add an operationId, or set `name` under the service's `operations`.",
    finds: ({ operations }) => operations.filter(({ route, operation }) => !route.id && !operation.name),
  },
];

export function sharingSummaries(operations: CompiledOperation[]): CompiledOperation[] {
  const groups = Map.groupBy(
    operations.filter(({ hasSummary }) => hasSummary),
    ({ route }) => route.summary.toLowerCase(),
  );
  return [...groups.values()].filter(({ length }) => length > 1).flat();
}

export function lint(
  services: Record<string, CompiledService>,
  reports: { name: string; skipped: Skipped[] }[],
): Finding[] {
  const skipped = reports.map(({ name, skipped }) => ({
    service: name,
    rule: "skipped",
    problem: "skipped, so agents cannot call them",
    fix: "Correct each in the document or an overlay, or `exclude` it.",
    operations: skipped.map(({ method, path, reason }) => `${method} ${path}: ${reason}`),
  }));
  const found = RULES.flatMap(({ finds, ...rule }) =>
    Object.entries(services).map(([name, service]) => ({
      service: name,
      ...rule,
      operations: finds(service).map(({ route }) => routeKey(route)),
    })),
  );
  return [...skipped, ...found].filter(({ operations }) => operations.length > 0);
}
