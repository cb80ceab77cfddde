import { createHash } from "node:crypto";
import { mapValues } from "../base/json.ts";
import { UserError } from "../base/user-error.ts";
import type { BlobKey } from "../catalog/format.ts";
import type { Manifest } from "../catalog/manifest.ts";
import type { Service } from "../config/service.ts";
import type { Compilation } from "./compilation.ts";
import { isUrl, type LoadedConfig, loadConfig } from "./config/load.ts";
import { checkAccess, checkNames } from "./cross-check.ts";
import { compileDiscovery } from "./discovery.ts";
import { DocumentChanged, Downloads } from "./document/downloads.ts";
import { loadDocument } from "./document/load.ts";
import type { Bundle } from "./document/references.ts";
import { compileNarrowTools } from "./narrow-tools.ts";
import { compileOperationTools } from "./operation-tools.ts";
import { compileServers } from "./servers.ts";
import { compileService, type ServiceReport } from "./service.ts";
import { warnOfUnmatchedSettings } from "./unmatched/warn.ts";
import { localVariables } from "./variables.ts";

export interface Compiled {
  compilation: Compilation;
  manifest: Manifest;
  /** The catalog's files by key. */
  blobs: Map<string, string>;
  services: ServiceReport[];
  warnings: string[];
  /** The local files that it was made from. */
  sources: string[];
  downloads: Downloads;
}

export interface CompileOptions {
  progress?(message: string): void;
  /** Download every document again, whatever the lock file says. */
  update?: boolean;
  skipsOverlay?(file: string): boolean;
}

interface DocumentContext extends Pick<CompileOptions, "skipsOverlay"> {
  loaded: LoadedConfig;
  downloads: Downloads;
  sources: Set<string>;
  warn(message: string): void;
}

/** Loads a service's document. If that fails for an optional service, it warns and returns undefined. */
async function readDocument(
  { loaded, downloads, sources, warn, skipsOverlay }: DocumentContext,
  name: string,
  service: Service,
): Promise<Bundle | undefined> {
  const path = ["services", name];
  const spec = loaded.resolvePath([...path, "spec"], service.spec);
  const overlays = service.overlays
    .map((file, at) => loaded.resolvePath([...path, "overlays", at], file))
    .filter((file) => !skipsOverlay?.(file));
  const headers = () =>
    mapValues(service.specHeaders, ({ env }) => {
      const value = localVariables(loaded.folder)[env];
      if (!value)
        throw new UserError(`${env} is not set, and the document needs it. Set it in the environment or .dev.vars.`);
      return value;
    });
  try {
    return await loadDocument(spec, overlays, {
      download: (url) =>
        downloads.read(url, isUrl(spec) && new URL(url).origin === new URL(spec).origin ? headers : () => ({})),
      used: (source, bytes) => (isUrl(source) ? downloads.keep(source, bytes) : sources.add(source)),
      warn,
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (!service.optional || error instanceof DocumentChanged) throw loaded.mistake([...path, "spec"], error.message);
    warn(`The optional service ${name} is left out: ${error.message}`);
    return undefined;
  }
}

/** Compiles a configuration in memory. */
export async function compile(
  configFile: string,
  { progress, update = false, skipsOverlay }: CompileOptions = {},
): Promise<Compiled> {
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
  const warn = (message: string) => void warnings.push(message);
  const downloads = new Downloads(loaded.folder, loaded.config.origins, update);
  const sources = new Set(loaded.files);
  const stage = { ...loaded, store, warn, services: {} as Compilation["services"], leftOut: new Set(loaded.dropped) };
  const reports: ServiceReport[] = [];
  const bundles: Record<string, Bundle> = {};
  for (const [name, service] of Object.entries(loaded.config.services)) {
    progress?.(`${name}: reading ${service.spec}`);
    const bundle = await readDocument({ loaded, downloads, sources, warn, skipsOverlay }, name, service);
    if (!bundle) {
      stage.leftOut.add(name);
      continue;
    }
    const { report, ...compiled } = compileService(stage, name, service, bundle);
    for (const summary of bundle.problems.summaries())
      warn(`${name}: ${summary} Correct the document, or use an overlay.`);
    progress?.(`${name}: ${report.operations} operations, ${report.skipped.length} skipped`);
    stage.services[name] = compiled;
    bundles[name] = bundle;
    reports.push(report);
  }

  const narrowTools = compileNarrowTools(stage);
  const compilation = { ...stage, servers: compileServers(stage, narrowTools) };
  warnOfUnmatchedSettings(compilation, bundles);
  checkAccess(compilation);
  const { extends: _, services: __, servers: ___, narrowTools: ____, recipes, ...config } = loaded.config;
  for (const [name, recipe] of Object.entries(recipes))
    if (recipe) sources.add(loaded.resolvePath(["recipes", name], typeof recipe === "string" ? recipe : recipe.file));
  const manifest: Manifest = {
    config,
    services: mapValues(stage.services, ({ entry }) => entry),
    servers: compilation.servers,
    narrowTools,
    operationTools: compileOperationTools(compilation),
    discovery: compileDiscovery(compilation, bundles),
  };
  return { compilation, manifest, blobs, services: reports, warnings, sources: [...sources], downloads };
}
