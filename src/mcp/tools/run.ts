import { z } from "zod";
import type { RequestContext } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { SCRIPT_TOOL } from "../../catalog/format.ts";
import { visibleServices } from "../../policy/listing.ts";
import { mayRunScripts, serverHasScripts } from "../../policy/scripts.ts";
import { startScript, waitForScript } from "../../scripts/start.ts";
import { fixedTool, fixedToolset } from "../fixed-tool.ts";
import { scriptResult } from "../result/script.ts";
import { UPSTREAM_READ } from "../toolset.ts";

function description(context: RequestContext): string {
  const services = visibleServices(context);
  const hasTenants = services.some(({ tenancy }) => tenancy);
  const options = [services.length > 1 && "service", "query", hasTenants && "tenant"].filter(Boolean).join(", ");
  return [
    "Runs an async JavaScript function body to total, join or export many rows; return the answer.",
    `Await api.get(path, {${options}}), api.all (same; array of every page's rows),`,
    `${hasTenants ? "api.tenants() ([{id, label}]), " : ""}csv(name, rows) ({url}). api.rows streams.`,
  ].join(" ");
}

export const scriptTools = fixedToolset([
  fixedTool({
    name: SCRIPT_TOOL,
    title: "Run a script",
    description,
    annotations: UPSTREAM_READ,
    input: { code: z.string().optional(), cursor: z.string().max(100).optional() },
    advertise: () => ({ code: { type: "string" }, cursor: { type: "string" } }),
    exists: serverHasScripts,
    listed: mayRunScripts,
    async run(step, { code, cursor }) {
      if (!mayRunScripts(step))
        throw new Failure("forbidden", "None of your roles allows scripts. Ask the gateway's owner for one that does.");
      // Some clients repeat the earlier arguments beside `next`, which must not start the script again.
      if (cursor) return scriptResult(await waitForScript(step, cursor));
      if (code) return scriptResult(await startScript(step, { code }));
      throw new Failure("schema_validation", "Give `code`, the body of an async JavaScript function.", {
        issues: [{ path: "code", code: "required" }],
      });
    },
  }),
]);
