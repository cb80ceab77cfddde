import { defined } from "../base/json.ts";
import { isFileSchema } from "../catalog/file-schema.ts";
import type { RouteTable, ServiceEntry } from "../catalog/format.ts";
import { fillPath } from "../catalog/match.ts";
import { mayContact, swapOrigin } from "../config/origins.ts";
import type { Service } from "../config/service.ts";
import { type Settings, settings as settingsSchema } from "../config/settings.ts";
import type { CompiledOperation, CompiledService } from "./compilation.ts";
import { type Curation, checkSelectors, curate, isIncluded, linkLookUps } from "./curate.ts";
import { listOf, recordOf } from "./document/parse.ts";
import { type Bundle, UnusableOperationError } from "./document/references.ts";
import { documentServers, serverUrl } from "./document/servers.ts";
import type { McpSource } from "./mcp/document.ts";
import { linkNameSources } from "./name-sources.ts";
import { markDeprecated } from "./operation/deprecation.ts";
import {
  entriesOf,
  inboundOf,
  locationOf,
  type OperationEntry,
  type ReadOperation,
  readOperation,
  type Skipped,
} from "./operation/read.ts";
import { SchemaCompiler, shortText } from "./operation/schemas.ts";
import { packShards } from "./shards.ts";
import { nameTools } from "./tool-names.ts";

export interface ServiceReport {
  name: string;
  operations: number;
  skipped: Skipped[];
  excluded: number;
  webhooks: ReturnType<typeof inboundOf>;
}

function contactUrl({ loaded }: Curation, url: string | undefined): string | undefined {
  const swapped = url === undefined ? undefined : swapOrigin(loaded.config.origins, url);
  return swapped && mayContact(loaded.config.origins, swapped)
    ? `${swapped.origin}${swapped.pathname}`.replace(/\/+$/, "")
    : undefined;
}

function baseUrlOf(curation: Curation, bundle: Bundle): string {
  const { loaded, name, service, mcp } = curation;
  if (mcp) {
    const endpoint = swapOrigin(loaded.config.origins, mcp.url);
    if (mayContact(loaded.config.origins, endpoint)) return endpoint.href;
    throw loaded.mistake(["services", name, "mcp"], "use an https URL, or list its origin in allowHttp.");
  }
  const wanted = service.baseUrl ?? serverUrl(bundle, documentServers(bundle.root), service.serverVariables);
  const { search, hash, username } = new URL(service.baseUrl ?? "https://example.com");
  if (search || hash || username)
    throw loaded.mistake(["services", name, "baseUrl"], "remove its query, fragment or user name.");
  const url = contactUrl(curation, wanted);
  if (url) return url;
  const problem = wanted
    ? `${wanted} is not https, which only loopback and the origins in allowHttp may do without`
    : "the document names no server";
  throw loaded.mistake(["services", name, "baseUrl"], `${problem}. Set baseUrl to the API's https address.`);
}

const callPath = ({ path }: OperationEntry) => path.replace(/#.*/, "");
const requestKey = (entry: OperationEntry) => `${entry.method} ${fillPath(callPath(entry), () => "{}")}`;

function curateTool(curation: Curation, entry: OperationEntry, read: ReadOperation): CompiledOperation {
  const source = entry.method === "POST" ? curation.mcp?.tools.get(entry.path) : undefined;
  if (!source) throw new UnusableOperationError("the MCP server has no such tool");
  read.operation.mcp = source.tool;
  read.route.effect = source.readOnly ? "read" : "write";
  return { ...curate(curation, entry, read), definition: source.definition };
}

function compileOperations(curation: Curation, entries: OperationEntry[], baseUrl: string) {
  const { service, compiler } = curation;
  // Operations that differ only in a fragment or in the names of path values send the same request. The first wins.
  const owners = new Map<string, OperationEntry>();
  for (const entry of entries.toSorted((a, b) => Number(a.path.includes("#")) - Number(b.path.includes("#"))))
    if (!owners.has(requestKey(entry))) owners.set(requestKey(entry), entry);
  const skipped: Skipped[] = [];
  const operations = entries.flatMap((entry) => {
    try {
      const owner = owners.get(requestKey(entry));
      if (owner !== entry)
        throw new UnusableOperationError(`on the wire it is the same as ${entry.method} ${owner?.path}`);
      if (callPath(entry).includes("?"))
        throw new UnusableOperationError("its path holds a query; an overlay can turn that into parameters");
      const read = readOperation(compiler, entry, callPath(entry));
      if (curation.mcp) return [curateTool(curation, entry, read)];
      if (read.servers.length > 0 && !service.baseUrl) {
        const own = serverUrl(compiler.bundle, read.servers, service.serverVariables);
        const relative = String(recordOf(read.servers[0]).url);
        const url = contactUrl(
          curation,
          own ?? (/^\/[^{}]*$/.test(relative) ? new URL(relative, baseUrl).href : undefined),
        );
        if (!url) throw new UnusableOperationError("its own server is not an https URL");
        if (url !== baseUrl) read.operation.baseUrl = url;
      }
      return [curate(curation, entry, read)];
    } catch (error) {
      if (!(error instanceof UnusableOperationError)) throw error;
      skipped.push({ method: entry.method, path: entry.path, reason: error.message, location: locationOf(entry) });
      return [];
    }
  });
  return { operations, skipped };
}

function takesFile(value: unknown): boolean {
  return typeof value === "object" && value !== null && (isFileSchema(value) || Object.values(value).some(takesFile));
}

function featuresOf(operations: CompiledOperation[], { compiler, settings }: Curation): Pick<ServiceEntry, "kinds"> {
  const kinds: Record<string, number> = {};
  for (const { route } of operations) {
    const kind = [route.method, route.effect, route.writes].join(" ").trim();
    kinds[kind] = (kinds[kind] ?? 0) + 1;
  }
  const bodies = operations.map(({ operation }) => operation.body?.schema);
  const caches =
    settings.cache !== false && (settings.cache || operations.some(({ operation }) => operation.settings?.cache));
  return defined({
    kinds,
    uploads: takesFile([bodies, [...compiler.closure(bodies)].map((key) => compiler.table[key])]) || undefined,
    caches: caches ? true : undefined,
    takesTenant: operations.some(({ operation }) => operation.takesTenant) || undefined,
  });
}

function checkCredentialAndRules(
  { loaded, name, service, compiler, usedRules }: Curation,
  entries: OperationEntry[],
): void {
  const secured = entries.some(
    ({ source }) => listOf(recordOf(source).security ?? compiler.bundle.root.security).length > 0,
  );
  if (secured && !service.credential)
    loaded.warn(
      `${name}: the document wants a credential, and calls will carry none. Set services.${name}.credential.`,
    );
  const blocks = [
    [[], service],
    ...Object.entries(service.operations).map(([key, each]) => [["operations", key], each]),
  ];
  for (const [keys, { parameters = {} }] of blocks as [string[], Settings][])
    for (const rule of Object.keys(parameters).filter((each) => !usedRules.has(each))) {
      const path = ["services", name, ...keys, "parameters", rule];
      if (!loaded.locate(path).preset)
        throw loaded.mistake(path, "no operation has this parameter. Correct it, or declare it in an overlay.");
    }
}

export function compileService(
  loaded: Curation["loaded"],
  name: string,
  service: Service,
  bundle: Bundle,
  mcp?: McpSource,
): CompiledService & { report: ServiceReport } {
  const settings: Settings = Object.fromEntries(Object.entries(service).filter(([key]) => key in settingsSchema.shape));
  const compiler = new SchemaCompiler(bundle);
  const curation = { loaded, name, service, settings, compiler, mcp, usedRules: new Set<string>() };
  const { entries, broken } = entriesOf(bundle);
  const included = entries.filter((entry) => isIncluded(service, entry));
  checkSelectors(curation, entries);
  const baseUrl = baseUrlOf(curation, bundle);
  const { operations, skipped } = compileOperations(curation, included, baseUrl);
  markDeprecated(operations, settings);
  linkLookUps(curation, operations);
  linkNameSources(curation, operations);
  nameTools(loaded, name, operations);
  checkCredentialAndRules(curation, included);

  const offered = new Set(operations.map(({ route, documentPath }) => `${route.method} ${documentPath}`));
  const closed = entries.filter((entry) => !offered.has(`${entry.method} ${entry.path}`) && !/[#?]/.test(entry.path));
  const described = listOf(bundle.root.tags)
    .map(recordOf)
    .map((tag) => [String(tag.name), shortText(tag.description, 200) ?? ""]);
  const tags = Object.fromEntries(described.filter(([, text]) => text));
  const shards = packShards(operations, compiler, loaded.store);
  const routes = operations.map(({ route }) => route);
  const table: RouteTable = { routes, closed: closed.map(({ method, path }) => ({ method, path })), shards, tags };
  const info = recordOf(bundle.root.info);
  const entry: ServiceEntry = {
    name,
    title: service.title ?? shortText(info.title, 80) ?? name,
    baseUrl,
    credential: service.credential,
    tenancy: service.tenancy,
    // Each operation carries its own resolved `parameters` and `paging`.
    settings: { ...settings, parameters: undefined, paging: undefined, names: undefined },
    table: loaded.store(table),
    ...featuresOf(operations, curation),
  };
  const report = {
    name,
    operations: operations.length,
    skipped: [...broken, ...skipped, ...(mcp?.skipped ?? [])],
    excluded: entries.length - included.length,
    webhooks: inboundOf(bundle, entries),
  };
  return { entry, table, operations, schemas: compiler.table, tags, report };
}
