import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { UserError } from "../base/user-error.ts";
import type { Compiled } from "../compile/compile.ts";
import { localVariables } from "../compile/variables.ts";
import { secretNames } from "../config/common.ts";
import type { Built } from "./build-project.ts";
import { COMPATIBILITY, DURABLE_OBJECTS, KV_NAMESPACES, SHIPPED_CATALOG } from "./platform.ts";
import { ensureLocalSecrets, OWN_SECRETS } from "./secrets.ts";
import { COMMAND_HEADER, CONTROL_HEADER, type Control, drainingEntry, type WorkInFlight } from "./serve/drain.ts";
import { DIRECT_FETCH_MODULE, NETWORK_BINDING, networkService } from "./serve/network.ts";

export interface RuntimeOptions {
  /** 0 takes any free port. */
  port: number;
  /** The IP address to listen on; 127.0.0.1 by default. */
  host?: string;
  stateFolder: string;
  /** Replaces `MONBAN_PUBLIC_URL`; false ignores it. */
  publicUrl?: string | false;
  /** The Worker's variables; by default, what `bindingsFor` reads now. */
  bindings?: Record<string, string>;
  /** Opens V8's inspector on loopback, for profiling. */
  inspectorPort?: number;
  /** Gets one line of the Worker's log at a time, or several while the Worker is busy. */
  log(lines: string): void;
}

export interface Runtime {
  origin: string;
  port: number;
  control: Control;
  /** Ends workerd at once. To let requests finish, `drain` first. */
  stop(): Promise<void>;
}

/** The Worker gets only the variables that the configuration names, not the whole environment. */
export function bindingsFor(
  { compilation, manifest }: Compiled,
  publicUrl: RuntimeOptions["publicUrl"],
): Record<string, string> {
  ensureLocalSecrets(compilation.folder);
  const variables = {
    ...localVariables(compilation.folder),
    ...(publicUrl !== undefined && { MONBAN_PUBLIC_URL: publicUrl || "" }),
  };
  const names = new Set([
    ...OWN_SECRETS,
    "MONBAN_SECRET_PREVIOUS",
    "MONBAN_PUBLIC_URL",
    ...secretNames(manifest.config),
  ]);
  return Object.fromEntries(Object.entries(variables).filter(([name]) => names.has(name))) as Record<string, string>;
}

/** Runs the deploy bundle in workerd. Requests reach it through a socket of its own, not miniflare's router. */
export async function startRuntime(
  built: Built,
  { port, host = "127.0.0.1", stateFolder, publicUrl, bindings, inspectorPort, log }: RuntimeOptions,
): Promise<Runtime> {
  const controlKey = randomUUID();
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      name: "monban",
      modules: [
        {
          type: "ESModule",
          path: "entry.js",
          contents: `import "./network.js";\n${drainingEntry("worker.js", controlKey)}`,
        },
        { type: "ESModule", path: "network.js", contents: DIRECT_FETCH_MODULE },
        { type: "ESModule", path: "worker.js", contents: readFileSync(built.output.worker, "utf8") },
        ...built.output.wasm.map((file) => ({
          type: "CompiledWasm" as const,
          path: basename(file),
          contents: readFileSync(file),
        })),
      ],
      compatibilityDate: COMPATIBILITY.date,
      compatibilityFlags: [...COMPATIBILITY.flags],
      bindings: bindings ?? bindingsFor(built, publicUrl),
      kvNamespaces: [...KV_NAMESPACES],
      durableObjects: Object.fromEntries(
        Object.entries(DURABLE_OBJECTS).map(([name, className]) => [name, { className, useSQLite: true }]),
      ),
      serviceBindings: {
        [SHIPPED_CATALOG]: { disk: { path: built.output.catalog } },
        [NETWORK_BINDING]: networkService(),
      },
      resourcePersistencePath: stateFolder,
      host: "127.0.0.1",
      port: 0,
      unsafeDirectSockets: [{ host, port }],
      inspectorPort,
      cf: false,
      telemetry: { enabled: false },
      handleStructuredLogs: ({ message }) => log(message),
    }),
  );
  const control: Control = async (command) => {
    const headers = { [CONTROL_HEADER]: controlKey, [COMMAND_HEADER]: command };
    const response = await fetch(await miniflare.ready, { headers, signal: AbortSignal.timeout(5000) });
    return (await response.json()) as WorkInFlight;
  };
  try {
    const url = await miniflare.unsafeGetDirectURL();
    const origin = url.origin.replace("//127.0.0.1:", "//localhost:");
    return { origin, port: Number(url.port || 80), control, stop: () => miniflare.dispose() };
  } catch (error) {
    await miniflare.dispose().catch(() => {});
    if (/address already in use/i.test(String(error)))
      throw new UserError(`Port ${port} is in use. Choose another with --port.`);
    if (/assign requested address/i.test(String(error)))
      throw new UserError(`This machine has no address ${host}. Choose another with --host.`);
    throw error;
  }
}
