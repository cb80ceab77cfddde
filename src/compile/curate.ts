import { routeKey } from "../catalog/format.ts";
import { selects } from "../catalog/selector.ts";
import { mergeSettings, operationSettings } from "../config/merge.ts";
import type { OperationConfig, Service } from "../config/service.ts";
import type { Settings } from "../config/settings.ts";
import { type Compilation, type CompiledOperation, matchesNothing, operationNamed } from "./compilation.ts";
import type { LoadedConfig } from "./config/load.ts";
import type { McpSource } from "./mcp/document.ts";
import { pagingOf } from "./operation/paging.ts";
import type { OperationEntry, ReadOperation } from "./operation/read.ts";
import {
  addExamples,
  claimIdempotencyKey,
  compileRules,
  markTenant,
  ruleInList,
  withholdOwnValues,
} from "./operation/rules.ts";
import type { SchemaCompiler } from "./operation/schemas.ts";

export interface Curation {
  loaded: LoadedConfig & Pick<Compilation, "warn" | "store">;
  name: string;
  service: Service;
  settings: Settings;
  compiler: SchemaCompiler;
  mcp?: McpSource;
  /** The keys of `parameters` that some operation has. */
  usedRules: Set<string>;
}

const matchesEntry = (selector: string, entry: OperationEntry) =>
  selector === "x-mcp" ? entry.marked === true : selects(selector, entry);

export function isIncluded({ include, exclude }: Service, entry: OperationEntry): boolean {
  const wanted = include?.some((selector) => matchesEntry(selector, entry)) ?? true;
  return wanted && entry.marked !== false && !exclude.some((selector) => matchesEntry(selector, entry));
}

/** Reports selectors that match nothing. An exact key of `operations` fails the build, as its guards would be lost. */
export function checkSelectors({ loaded, name, service }: Curation, entries: OperationEntry[]): void {
  const written = [
    ...(service.include ?? []).map((selector, at) => ({ selector, key: ["include", at] })),
    ...service.exclude.map((selector, at) => ({ selector, key: ["exclude", at] })),
    ...Object.keys(service.operations).map((selector) => ({ selector, key: ["operations", selector] })),
  ];
  for (const { selector, key } of written) {
    const path = ["services", name, ...key];
    if (loaded.locate(path).preset || entries.some((entry) => matchesEntry(selector, entry))) continue;
    const mistake = loaded.mistake(path, matchesNothing(selector, entries));
    if (key[0] === "operations" && !selector.includes("*")) throw mistake;
    loaded.warn(mistake.message);
  }
}

/** Applies the configuration to one operation of the document. */
export function curate(curation: Curation, entry: OperationEntry, read: ReadOperation): CompiledOperation {
  const { loaded, service, compiler, usedRules } = curation;
  const { route, operation, keywords } = read;
  const matching = Object.entries(service.operations).filter(([selector]) => matchesEntry(selector, entry));
  const { name, summary, description, effect, ...own } = matching
    .map(([, each]) => each)
    .reduce<OperationConfig>(mergeSettings, {});
  const settings = operationSettings(curation.settings, own);
  route.summary = summary ?? route.summary;
  route.effect = effect ?? route.effect;
  operation.name = name;
  operation.description = description ?? operation.description;
  addExamples(operation, compiler.table, read.examples);
  withholdOwnValues(operation, settings, loaded.config.credentials[service.credential ?? ""]);
  for (const rule of compileRules(operation, compiler.table, settings)) usedRules.add(rule);
  const inList = ruleInList(operation, compiler.table);
  if (inList)
    throw loaded.mistake(
      ["services", curation.name],
      `${inList} is inside a list, where a rule can set only pattern and enum.`,
    );
  const tenancy = loaded.config.tenants[service.tenancy ?? ""];
  if (tenancy) markTenant(operation, compiler.table, tenancy, settings, route.effect === "write");
  if (route.effect === "read") {
    const { paging, rows } = pagingOf(
      route.path,
      operation,
      compiler.table,
      settings,
      read.replyHeaders,
      Boolean(own.paging),
    );
    Object.assign(own, { paging: settings.paging === false ? false : paging || undefined, rows });
  } else {
    route.writes = settings.writes ?? "approve";
    const idempotencyHeader = route.writes === "approve" ? claimIdempotencyKey(operation, settings) : undefined;
    if (idempotencyHeader) own.approval = { ...own.approval, idempotencyHeader };
    own.paging = undefined;
  }
  operation.settings = { ...own, parameters: undefined };
  return { route, operation, keywords, hasSummary: read.hasSummary || summary !== undefined, documentPath: entry.path };
}

/** Turns the selectors in approval settings into the route keys that the pipeline looks up. */
export function linkLookUps({ loaded, name, service, settings }: Curation, operations: CompiledOperation[]): void {
  const reads = operations.filter(({ route }) => route.effect === "read");
  const readable = new Set(reads.map(({ route }) => routeKey(route)));
  for (const { route, operation } of operations.filter(({ route }) => route.writes === "approve")) {
    const approval = { ...operationSettings(settings, operation.settings).approval };
    const selector = Object.keys(service.operations).findLast(
      (each) => selects(each, route) && service.operations[each]?.approval,
    );
    const path = ["services", name, ...(selector ? ["operations", selector] : []), "approval"];
    if (approval.by === "other" && !approval.role)
      throw loaded.mistake(path, "with by: other, name the `role` that approves.");
    if (approval.role && !loaded.config.roles[approval.role])
      throw loaded.mistake([...path, "role"], "add this role under `roles`.");
    for (const key of ["record", "precondition", "settle"] as const) {
      const lookUp = approval[key];
      const target = lookUp && operationNamed(loaded, [...path, key, "operation"], lookUp.operation, reads);
      if (lookUp && target) Object.assign(approval, { [key]: { ...lookUp, operation: routeKey(target.route) } });
    }
    const changes = ["PUT", "PATCH", "DELETE"].includes(route.method) && readable.has(`GET ${route.path}`);
    if (changes) approval.record ??= { operation: `GET ${route.path}`, bind: {} };
    if (Object.keys(approval).length > 0) operation.settings = { ...operation.settings, approval };
  }
  // A write that needs no approval uses no look-up, except that `merge` reads the record of a PUT.
  for (const { route, operation } of operations.filter(({ route }) => route.writes === "allow")) {
    const { record = { operation: `GET ${route.path}`, bind: {} }, ...others } =
      operationSettings(settings, operation.settings).approval ?? {};
    const read = route.method === "PUT" && record && reads.find((each) => selects(record.operation, each.route));
    const linked = read ? { ...record, operation: routeKey(read.route) } : false;
    if (read || Object.keys(others).length > 0)
      operation.settings = { ...operation.settings, approval: { expires: others.expires, record: linked } };
  }
}
