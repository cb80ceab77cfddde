import { UserError } from "../base/user-error.ts";
import type { Service } from "../config/service.ts";
import { isUrl, type LoadedConfig } from "./config/load.ts";
import { DocumentChanged, type Downloads } from "./document/downloads.ts";
import { applyOverlays, loadDocument, type Reader } from "./document/load.ts";
import type { Bundle } from "./document/references.ts";
import { documentOf, type McpSource } from "./mcp/document.ts";
import type { McpPins } from "./mcp/pins.ts";
import { secretHeaders } from "./variables.ts";

interface SourceContext {
  loaded: LoadedConfig;
  downloads: Downloads;
  mcpPins: McpPins;
  /** Collects the local files that were read. */
  sources: Set<string>;
  warn(message: string): void;
  skipsOverlay?(file: string): boolean;
}

/** Loads a service's document, or makes one from its MCP server's tools. If that fails for an optional service, it warns. */
export async function readSource(
  { loaded, downloads, mcpPins, sources, warn, skipsOverlay }: SourceContext,
  name: string,
  service: Service,
): Promise<{ bundle: Bundle; mcp?: McpSource } | undefined> {
  const path = ["services", name];
  const keyPath = [...path, service.mcp ? "mcp" : "spec"];
  const address = loaded.resolvePath(keyPath, service.mcp ?? service.spec ?? "");
  const overlays = service.overlays
    .map((file, at) => loaded.resolvePath([...path, "overlays", at], file))
    .filter((file) => !skipsOverlay?.(file));
  const headersFor = (url: string) =>
    isUrl(address) && new URL(url).origin === new URL(address).origin
      ? secretHeaders(service.specHeaders, loaded.folder)
      : {};
  const reader: Reader = {
    download: (url) => downloads.read(url, () => headersFor(url)),
    used: (source, bytes) => (isUrl(source) ? downloads.keep(source, bytes) : sources.add(source)),
    warn,
  };
  try {
    if (!service.mcp) return { bundle: await loadDocument(address, overlays, reader) };
    const server = await mcpPins.read(name, address, service);
    if (!server) return undefined;
    const document = documentOf(name, server);
    await applyOverlays(document.bundle, overlays, reader);
    return document;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (!service.optional || error instanceof DocumentChanged) throw loaded.mistake(keyPath, error.message);
    warn(`The optional service ${name} is left out: ${error.message}`);
    return undefined;
  }
}
