import { placeNamed } from "../../catalog/places.ts";
import { matchesGlob, selects } from "../../catalog/selector.ts";
import type { Approval } from "../../config/approvals.ts";
import { type LookUp, TEMPLATE_VALUE } from "../../config/common.ts";
import type { Settings } from "../../config/settings.ts";
import type { Compilation } from "../compilation.ts";
import type { KeyPath } from "../config/layer.ts";
import { type CheckedOperation, NameChecker } from "./checker.ts";
import { checkOutcomes, checkXmlArrays } from "./reply-rules.ts";

/** One block of settings: a service's own, or an entry of its `operations`. */
interface Block {
  compilation: Compilation;
  path: KeyPath;
  settings: Settings;
  /** The operations that it applies to. */
  operations: CheckedOperation[];
  /** All the operations of its service. */
  service: CheckedOperation[];
}

const isRead = ({ route }: CheckedOperation) => route.effect === "read";

function checkRequestSettings({ compilation, path, settings, operations }: Block): void {
  const check = new NameChecker(compilation, path, operations);
  for (const key of ["audit", "fileFields", "tenantIn"] as const)
    for (const [index, place] of (settings[key] || []).entries()) check.place([key, index], place);
  for (const [index, name] of (settings.atLeastOne ?? []).entries())
    check.place(["atLeastOne", index], `query.${name}`);
  for (const [index, { that }] of (settings.checks ?? []).entries())
    check.requestExpression(["checks", index, "that"], that);
  for (const [index, { when }] of (Array.isArray(settings.cache) ? settings.cache : []).entries())
    check.requestExpression(["cache", index, "when"], when);
  for (const [name, { widthUnless }] of Object.entries(settings.parameters ?? {})) {
    const isUsed = ({ operation }: CheckedOperation) =>
      operation.rules?.[name] || operation.parameters.some((parameter) => matchesGlob(name, parameter.name));
    if (!operations.some(isUsed))
      check.warn(["parameters", name], "no operation that it applies to has this parameter. Correct or remove it.");
    check.requestExpression(["parameters", name, "widthUnless"], widthUnless);
  }
}

function checkReplySettings({ compilation, path, settings, operations }: Block): void {
  const check = new NameChecker(compilation, path, operations);
  for (const key of ["keep", "drop"] as const)
    for (const [index, field] of (settings[key] ?? []).entries()) check.field([key, index], field);
  check.field(["rows"], settings.rows);
  checkOutcomes(compilation, path, settings.outcomes ?? [], operations);
  checkXmlArrays(compilation, path, settings.xmlArrays ?? [], operations);
  const { asOf = {}, link = "" } = settings.source ?? {};
  for (const [name, expression] of Object.entries(asOf)) check.replyExpression(["source", "asOf", name], expression);
  for (const [, expression] of link.matchAll(TEMPLATE_VALUE)) check.replyExpression(["source", "link"], expression);
}

function checkPaging({ compilation, path, settings: { paging }, operations }: Block): void {
  if (!paging) return;
  const reads = operations.filter(isRead);
  const check = new NameChecker(compilation, [...path, "paging"], reads);
  if (reads.length === 0)
    check.warn(
      [],
      "it applies only to writes, which are not paged. Set `effect: read` on an operation that only reads.",
    );
  for (const key of ["parameter", "size"] as const) if (paging[key]) check.place([key], placeNamed(paging[key]));
  for (const key of ["next", "more", "total", "pageCount"] as const) check.replyExpression([key], paging[key]);
}

/** The reads that show the records which these writes change. */
function recordReads(writes: CheckedOperation[], service: CheckedOperation[]): CheckedOperation[] {
  const selectors = writes.flatMap(({ settings: { approval } }) =>
    approval?.record ? [approval.record.operation] : [],
  );
  return service.filter(({ route }) => selectors.some((selector) => selects(selector, route)));
}

function checkApproval({ compilation, path, settings, operations, service }: Block): void {
  const approval: Approval | undefined = settings.approval;
  if (!approval) return;
  const writes = operations.filter((operation) => !isRead(operation));
  const checkerFor = (among: CheckedOperation[]) => new NameChecker(compilation, [...path, "approval"], among);
  const checkWrite = checkerFor(writes);
  if (writes.length === 0 && path.includes("operations"))
    checkWrite.warn([], "it applies only to reads, which need no approval. Correct the selector.");
  const checkRecord = checkerFor(recordReads(writes, service));
  for (const [index, field] of (approval.ignore ?? []).entries()) checkRecord.field(["ignore", index], field);

  function checkLookUp(key: string, lookUp: LookUp): NameChecker {
    const checkRead = checkerFor(service.filter((each) => isRead(each) && selects(lookUp.operation, each.route)));
    for (const [place, binding] of Object.entries(lookUp.bind)) {
      checkRead.place([key, "bind", place], place);
      checkWrite.requestExpression([key, "bind", place], binding);
    }
    return checkRead;
  }
  const { record, precondition, settle } = approval;
  if (record) checkLookUp("record", record);
  if (precondition)
    checkLookUp("precondition", precondition).replyExpression(["precondition", "value"], precondition.value);
  if (settle) checkLookUp("settle", settle).replyExpression(["settle", "found"], settle.found);
}

/** Checks the settings of a service, and those of each entry of its `operations`. */
export function checkServiceSettings(compilation: Compilation, name: string, service: CheckedOperation[]): void {
  const config = compilation.config.services[name];
  if (!config) return;
  const blocks = [
    { path: ["services", name], settings: config as Settings, operations: service },
    ...Object.entries(config.operations).map(([selector, settings]) => ({
      path: ["services", name, "operations", selector],
      settings,
      operations: service.filter(({ route, documentPath }) => selects(selector, { ...route, path: documentPath })),
    })),
  ];
  // A selector that matches nothing has its own warning, and one may match only operations that are excluded.
  for (const block of blocks.filter(({ operations }) => operations.length > 0))
    for (const check of [checkRequestSettings, checkReplySettings, checkPaging, checkApproval])
      check({ ...block, compilation, service });
}
