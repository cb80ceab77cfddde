import { createHash } from "node:crypto";
import { mapValues } from "../base/json.ts";
import type { BlobKey } from "../catalog/format.ts";
import type { Manifest } from "../catalog/manifest.ts";
import type { Compilation } from "./compilation.ts";
import { loadConfig } from "./config/load.ts";
import { checkAccess, checkNames } from "./cross-check.ts";
import { compileDiscovery } from "./discovery.ts";
import { Downloads } from "./document/downloads.ts";
import type { Bundle } from "./document/references.ts";
import { type Lock, readLock } from "./lock-file.ts";
import { applyPinnedAuthorization } from "./mcp/credentials.ts";
import { McpPins, type PinOptions } from "./mcp/pins.ts";
import { prefixClashingTools } from "./mcp/tool-names.ts";
import { compileNarrowTools } from "./narrow-tools.ts";
import { compileOperationTools } from "./operation-tools.ts";
import { compileSavedScripts, scriptFile } from "./scripts/saved-scripts.ts";
import { compileServers } from "./servers.ts";
import { compileService, type ServiceReport } from "./service.ts";
import { readSource } from "./source.ts";
import { warnOfUnmatchedSettings } from "./unmatched/warn.ts";

// About 15,000 operations. Preparing their routes takes a tenth of the second that a Worker may take to start.
const MAX_STARTUP_TABLES_LENGTH = 2_500_000;

export interface Compiled {
  compilation: Compilation;
  manifest: Manifest;
  /** The catalog's files by key. */
  blobs: Map<string, string>;
  services: ServiceReport[];
  warnings: string[];
  /** The local files that it was made from. */
  sources: string[];
  /** What `monban.lock` should hold. */
  lock: Lock;
  /** The MCP services whose tools an update could not list, because nobody signed in. */
  unlisted: string[];
}

export interface CompileOptions extends PinOptions {
  progress?(message: string): void;
  /** Hears each warning as it is found, and so also those of a build that then fails. */
  onWarning?(message: string): void;
  /** Download every document and list every MCP server's tools again, whatever the lock file says. */
  update?: boolean;
  skipsOverlay?(file: string): boolean;
}

/** Compiles a configuration in memory. */
export async function compile(configFile: string, options: CompileOptions = {}): Promise<Compiled> {
  const { progress, update = false, skipsOverlay } = options;
  const loaded = loadConfig(configFile);
  checkNames(loaded);
  const blobs = new Map<string, string>();
  const warnings: string[] = [];
  function store<T>(value: T): BlobKey<T> {
    const text = JSON.stringify(value);
    const key = createHash("sha256").update(text).digest("hex").slice(0, 32);
    blobs.set(key, text);
    return key;
  }
  function warn(message: string): void {
    warnings.push(message);
    options.onWarning?.(message);
  }
  const pinned = readLock(loaded.folder);
  const downloads = new Downloads(loaded.folder, loaded.config.origins, pinned.documents, update);
  const mcpPins = new McpPins(loaded, pinned.mcpServers, options);
  const sources = new Set(loaded.files);
  const stage = { ...loaded, store, warn, services: {} as Compilation["services"], leftOut: new Set(loaded.dropped) };
  const reports: ServiceReport[] = [];
  const bundles: Record<string, Bundle> = {};
  for (const [name, service] of Object.entries(loaded.config.services)) {
    progress?.(`${name}: reading ${service.mcp ?? service.spec}`);
    const source = await readSource({ loaded, downloads, mcpPins, sources, warn, skipsOverlay }, name, service);
    if (!source) {
      stage.leftOut.add(name);
      continue;
    }
    const { bundle, mcp } = source;
    const { report, ...compiled } = compileService(stage, name, service, bundle, mcp);
    for (const summary of bundle.problems.summaries())
      warn(`${name}: ${summary} Correct the document, or use an overlay.`);
    progress?.(`${name}: ${report.operations} operations, ${report.skipped.length} skipped`);
    stage.services[name] = compiled;
    bundles[name] = bundle;
    reports.push(report);
  }

  applyPinnedAuthorization(loaded, mcpPins.used);
  prefixClashingTools(stage);
  const narrowTools = compileNarrowTools(stage);
  const savedScripts = compileSavedScripts(stage);
  const compilation = { ...stage, servers: compileServers(stage, narrowTools, savedScripts) };
  warnOfUnmatchedSettings(compilation, bundles);
  checkAccess(compilation);
  const {
    extends: _,
    services: __,
    servers: ___,
    narrowTools: ____,
    savedScripts: scripts,
    recipes,
    ...config
  } = loaded.config;
  for (const [name, script] of Object.entries(scripts)) sources.add(scriptFile(loaded, name, script));
  for (const [name, recipe] of Object.entries(recipes))
    if (recipe) sources.add(loaded.resolvePath(["recipes", name], typeof recipe === "string" ? recipe : recipe.file));
  const manifest: Manifest = {
    routeTables: startupTables(
      Object.values(compilation.services).map(({ entry }) => entry.table),
      blobs,
    ),
    config,
    services: mapValues(stage.services, ({ entry }) => entry),
    servers: compilation.servers,
    narrowTools,
    savedScripts,
    operationTools: compileOperationTools(compilation),
    discovery: compileDiscovery(compilation, bundles),
  };
  const lock = { documents: downloads.pins(), mcpServers: mcpPins.used };
  return {
    compilation,
    manifest,
    blobs,
    services: reports,
    warnings,
    sources: [...sources],
    lock,
    unlisted: mcpPins.unlisted,
  };
}

/** The route tables that go into the Worker's bundle, smallest first, for as long as they fit. */
function startupTables(keys: string[], blobs: Map<string, string>): Manifest["routeTables"] {
  const texts = [...new Set(keys)].map((key) => ({ key, text: blobs.get(key) ?? "" }));
  const tables: Manifest["routeTables"] = {};
  let length = 0;
  for (const { key, text } of texts.sort((a, b) => a.text.length - b.text.length)) {
    length += text.length;
    if (length <= MAX_STARTUP_TABLES_LENGTH) tables[key] = JSON.parse(text);
  }
  return tables;
}
