import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { type BlobKey, type Method, type RouteTable, routeKey, type Shard } from "../catalog/format.ts";
import type { Manifest } from "../catalog/manifest.ts";
import type { Body, Parameter, Schema, SchemaTable } from "../catalog/operation.ts";
import { selects } from "../catalog/selector.ts";
import { server } from "../config/access.ts";
import { mergeSettings } from "../config/merge.ts";
import type { Compilation, CompiledOperation, CompiledService } from "./compilation.ts";
import { loadConfig } from "./config/load.ts";
import { compileDiscovery } from "./discovery.ts";
import { compileNarrowTools } from "./narrow-tools.ts";
import { compileOperationTools } from "./operation-tools.ts";
import { checkAccess, compileServers } from "./servers.ts";

export interface ServiceReport {
  name: string;
  operations: number;
  skipped: { method: string; path: string; reason: string }[];
}

export interface Compiled {
  compilation: Compilation;
  manifest: Manifest;
  /** The catalog's files by key. */
  blobs: Map<string, string>;
  services: ServiceReport[];
  warnings: string[];
}

export interface CompileOptions {
  progress?(message: string): void;
}

interface Source {
  operationId?: string;
  summary?: string;
  tags?: string[];
  parameters?: Parameter[];
  requestBody?: { required?: true; content: Record<string, { schema: Schema }> };
}

/** Compiles a configuration in memory. */
export async function compile(configFile: string, _options: CompileOptions = {}): Promise<Compiled> {
  const loaded = loadConfig(configFile);
  const { extends: _, services: configured, servers: declared, narrowTools: _tools, ...config } = loaded.config;
  if (Object.keys(declared).length === 0) declared.default = server.parse({});
  const blobs = new Map<string, string>();
  function store<T>(value: T): BlobKey<T> {
    const text = JSON.stringify(value);
    const key = createHash("sha256").update(text).digest("hex").slice(0, 32);
    blobs.set(key, text);
    return key;
  }
  const services: Record<string, CompiledService> = {};
  for (const [name, { spec, baseUrl, credential, tenancy, operations: overrides, ...settings }] of Object.entries(
    configured,
  )) {
    const document = parse(readFileSync(loaded.resolvePath([], spec), "utf8").replaceAll("#/components/schemas/", ""));
    const schemas: SchemaTable = document.components?.schemas ?? {};
    const operations = Object.entries<Record<string, Source>>(document.paths).flatMap(([path, item]) =>
      Object.entries(item).map(([verb, source]): CompiledOperation => {
        const basics = {
          method: verb.toUpperCase() as Method,
          path,
          id: source.operationId,
          summary: source.summary ?? "",
          tags: source.tags ?? [],
        };
        const own = Object.entries(overrides)
          .filter(([key]) => selects(key, basics))
          .map(([, value]) => value)
          .reduce(mergeSettings, {});
        const effect = verb === "get" ? "read" : "write";
        const writes = effect === "write" ? (own.writes ?? settings.writes ?? "approve") : undefined;
        const schema = source.requestBody?.content["application/json"]?.schema;
        const body: Body | undefined = schema && { kind: "json", mediaType: "application/json", schema };
        return {
          route: { ...basics, effect, writes, shard: 0 },
          operation: { parameters: source.parameters ?? [], body, produces: [], settings: own },
        };
      }),
    );
    const shard = store<Shard>({
      schemas,
      operations: Object.fromEntries(operations.map(({ route, operation }) => [routeKey(route), operation])),
    });
    const table = store<RouteTable>({ routes: operations.map(({ route }) => route), shards: [shard], tags: {} });
    const kinds = Object.fromEntries(
      operations.map(({ route }) => [[route.method, route.effect, route.writes].join(" ").trim(), 1]),
    );
    const entry = {
      name,
      title: name,
      baseUrl: baseUrl ?? document.servers[0].url,
      credential,
      tenancy,
      settings,
      table,
      kinds,
    };
    services[name] = { entry, operations, schemas, tags: {} };
  }
  const warnings: string[] = [];
  const early = {
    ...loaded,
    services,
    leftOut: new Set<string>(),
    store,
    warn: (message: string) => void warnings.push(message),
  };
  const compilation = { ...early, servers: compileServers(early) };
  const manifest: Manifest = {
    config,
    services: Object.fromEntries(Object.entries(services).map(([name, { entry }]) => [name, entry])),
    servers: compilation.servers,
    narrowTools: compileNarrowTools(compilation),
    operationTools: compileOperationTools(compilation),
    discovery: compileDiscovery(compilation),
  };
  checkAccess(compilation, manifest);
  const reports = Object.entries(services).map(([name, { operations }]) => ({
    name,
    operations: operations.length,
    skipped: [],
  }));
  return { compilation, manifest, blobs, services: reports, warnings };
}
