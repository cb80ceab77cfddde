import { z } from "zod";
import type { RequestContext } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { own } from "../../base/json.ts";
import { chooseTenant, loadTenantAccess, tenancyOf } from "../../call/tenant/membership.ts";
import { toolName } from "../../catalog/format.ts";
import type { Tenancy } from "../../config/tenants.ts";
import { scriptHint } from "../../policy/scripts.ts";
import { type FixedTool, fixedTool, fixedToolset } from "../fixed-tool.ts";
import { ok } from "../result/envelope.ts";
import { LOCAL_CHANGE, LOCAL_READ, type Toolset, UPSTREAM_READ } from "../toolset.ts";
import { usableServices } from "./usable.ts";

const toolsets = new WeakMap<Tenancy, Toolset>();

/** Whether this caller has a tenant to choose, or only the one that their identity gives. */
export function choosesTenant(context: RequestContext, name: string): boolean {
  const { list, claim = "" } = tenancyOf(context, name);
  return list.length > 0 || (own(context.caller.claims, claim)?.length ?? 0) > 1;
}

export function tenantToolsFor(name: string, { tools }: Tenancy): FixedTool[] {
  const exists = (context: RequestContext) =>
    choosesTenant(context, name) && usableServices(context).some(({ tenancy }) => tenancy === name);
  const ignored = Object.fromEntries(tools.ignore.map((key) => [key, z.string().optional()]));
  return [
    fixedTool({
      name: tools.list,
      title: "List tenants",
      description: "Lists the companies or tenants that you belong to, and marks the current one.",
      annotations: UPSTREAM_READ,
      input: {},
      exists,
      async run(step) {
        const { tenants, current } = await loadTenantAccess(step, name, "upstream");
        const data = tenants.map((tenant) => ({ ...tenant, current: tenant === current || undefined }));
        return { envelope: { outcome: data.length > 0 ? "ok" : "empty", data } };
      },
    }),
    fixedTool({
      name: tools.current,
      title: "Current tenant",
      description: "Shows the company or tenant that this connection works on.",
      annotations: LOCAL_READ,
      input: {},
      exists,
      async run(step) {
        const { current } = await loadTenantAccess(step, name, "stored");
        return current
          ? ok(current)
          : {
              envelope: {
                outcome: "empty",
                warnings: [`None is current. Choose one with ${toolName(step.server, tools.set)}.`],
              },
            };
      },
    }),
    fixedTool({
      name: tools.set,
      title: "Switch tenant",
      description:
        "Sets the company or tenant for every conversation on this connection. Calls that name another are refused.",
      annotations: LOCAL_CHANGE,
      input: { [tools.argument]: z.unknown(), ...ignored },
      advertise: (_, properties) => ({ ...properties, [tools.argument]: { type: ["string", "integer"] } }),
      exists,
      async run(step, args) {
        const id = args[tools.argument];
        if (id === undefined)
          throw new Failure("schema_validation", `Give ${tools.argument}.`, {
            issues: [{ path: tools.argument, code: "required" }],
          });
        const tenant = await chooseTenant(step, name, id);
        step.record.tenant = String(tenant.id);
        const hint = scriptHint(step, (tool) => `To read several tenants, use \`${tool}\`: it needs no switch.`).trim();
        return { envelope: { outcome: "ok", data: tenant, tenant, warnings: hint ? [hint] : undefined } };
      },
    }),
  ];
}

function toolsetsOf(context: RequestContext): Toolset[] {
  return Object.entries(context.gateway.manifest.config.tenants).map(([name, tenancy]) => {
    const toolset = toolsets.get(tenancy) ?? fixedToolset(tenantToolsFor(name, tenancy));
    toolsets.set(tenancy, toolset);
    return toolset;
  });
}

export const tenantTools: Toolset = {
  list: async (context) => (await Promise.all(toolsetsOf(context).map((toolset) => toolset.list(context)))).flat(),
  find: (context, name) =>
    toolsetsOf(context)
      .map((toolset) => toolset.find(context, name))
      .find(Boolean),
};
