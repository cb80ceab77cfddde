import { z } from "zod";
import type { RequestContext } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { hasWrites, SCRIPT_TOOL } from "../../catalog/format.ts";
import { visibleServices } from "../../policy/listing.ts";
import { mayRunScripts, serverHasScripts } from "../../policy/scripts.ts";
import { startScript, waitForScript } from "../../scripts/start.ts";
import { fixedTool, fixedToolset, flag } from "../fixed-tool.ts";
import { scriptResult } from "../result/script.ts";
import { UPSTREAM_READ } from "../toolset.ts";

const mayWrite = (context: RequestContext) => visibleServices(context, "write").some(hasWrites);

function description(context: RequestContext): string {
  const services = visibleServices(context);
  const hasTenants = services.some(({ tenancy }) => tenancy);
  const options = [services.length > 1 && "service", "query", hasTenants && "tenant"].filter(Boolean).join(", ");
  return [
    "Runs an async JavaScript function body to total, join or export many rows; return the answer.",
    `Await api.get(path, {${options}}), api.all (same; array of every page's rows),`,
    `${hasTenants ? "api.tenants() ([{id, label}]), " : ""}csv(name, rows) ({url}). api.rows streams.`,
    ...(mayWrite(context) ? ["api.post/put/patch/delete(path, {body, merge}) add to one plan, to commit later."] : []),
  ].join(" ");
}

export const scriptTools = fixedToolset([
  fixedTool({
    name: SCRIPT_TOOL,
    title: "Run a script",
    description,
    annotations: UPSTREAM_READ,
    input: {
      code: z.string().optional(),
      cursor: z.string().max(100).optional(),
      duplicate: flag.optional(),
      // `monban run` gives these two. An agent can write both into its code, so they are not advertised.
      input: z.record(z.string(), z.unknown()).optional(),
      service: z.string().optional(),
    },
    advertise: (context) => ({
      code: { type: "string" },
      cursor: { type: "string" },
      ...(mayWrite(context) && { duplicate: { type: "boolean" } }),
    }),
    exists: serverHasScripts,
    listed: mayRunScripts,
    async run(step, { code, cursor, duplicate, input, service }) {
      if (!mayRunScripts(step))
        throw new Failure("forbidden", "None of your roles allows scripts. Ask the gateway's owner for one that does.");
      // Some clients repeat the earlier arguments beside `next`, which must not start the script again.
      if (cursor) return scriptResult(step, await waitForScript(step, cursor));
      if (code)
        return scriptResult(
          step,
          await startScript(step, { code, duplicate, service, inputJson: JSON.stringify(input) }),
        );
      throw new Failure("schema_validation", "Give `code`, the body of an async JavaScript function.", {
        issues: [{ path: "code", code: "required" }],
      });
    },
  }),
]);
