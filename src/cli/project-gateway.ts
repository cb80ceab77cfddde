import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../base/user-error.ts";
import type { ServerEntry } from "../catalog/format.ts";
import type { Manifest } from "../catalog/manifest.ts";
import { localVariables } from "../compile/variables.ts";
import type { RunningGateway } from "./admin.ts";
import type { Built } from "./build-project.ts";

/** The server that `--server` names. Without that flag, it is the one at `/mcp`, or else the only one. */
export function chooseServer({ servers }: Manifest, name: string | undefined): ServerEntry {
  const all = Object.values(servers);
  const server =
    all.find((entry) => entry.name === (name ?? "default")) ?? (!name && all.length === 1 ? all[0] : undefined);
  if (server) return server;
  const problem = name ? `There is no server named ${name}.` : "There are several servers.";
  throw new UserError(`${problem} Give --server one of: ${all.map((entry) => entry.name).join(", ")}.`, 2);
}

/** Runs a built project until `use` ends, with temporary state. */
export async function withTemporaryGateway<T>(built: Built, use: (gateway: RunningGateway) => Promise<T>): Promise<T> {
  // Importing miniflare takes a third of a second, which a command with `--url` should not pay.
  const { startRuntime } = await import("./runtime.ts");
  const stateFolder = mkdtempSync(join(tmpdir(), "monban-"));
  try {
    const runtime = await startRuntime(built, { port: 0, stateFolder, publicUrl: false, log: () => {} });
    const adminKey = localVariables(built.compilation.folder).MONBAN_ADMIN_KEY;
    return await use({ origin: runtime.origin, adminKey }).finally(runtime.stop);
  } finally {
    rmSync(stateFolder, { recursive: true, force: true });
  }
}
