import { z } from "zod";
import { Failure } from "../../base/failure.ts";
import { own } from "../../base/json.ts";
import type { Session } from "../../call/context.ts";
import { ok } from "../../call/result.ts";
import { chooseTenant, reachOf, tenancyOf } from "../../call/tenant/membership.ts";
import { toolName } from "../../catalog/format.ts";
import type { Tenancy } from "../../config/tenants.ts";
import { type FixedTool, fixedTool, fixedToolset } from "../fixed-tool.ts";
import { LOCAL_CHANGE, LOCAL_READ, type Toolset, UPSTREAM_READ } from "../toolset.ts";
import { usableServices } from "./usable.ts";

const toolsets = new WeakMap<Tenancy, Toolset>();

/** Whether this caller has a tenant to choose, or only the one that their identity gives. */
export function choosesTenant(session: Session, name: string): boolean {
  const { list, claim = "" } = tenancyOf(session, name);
  return list.length > 0 || (own(session.caller.claims, claim)?.length ?? 0) > 1;
}

function toolsFor(name: string, { tools }: Tenancy): FixedTool[] {
  const exists = (session: Session) =>
    choosesTenant(session, name) && usableServices(session).some(({ tenancy }) => tenancy === name);
  const ignored = Object.fromEntries(tools.ignore.map((key) => [key, z.string().optional()]));
  return [
    fixedTool({
      name: tools.list,
      title: "List tenants",
      description: "Lists the companies or tenants that you belong to, and marks the current one.",
      annotations: UPSTREAM_READ,
      input: {},
      exists,
      async run(context) {
        const { tenants, current } = await reachOf(context, name, "upstream");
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
      async run(context) {
        const { current } = await reachOf(context, name, "stored");
        return current
          ? ok(current)
          : {
              envelope: {
                outcome: "empty",
                warnings: [`None is current. Choose one with ${toolName(context.server, tools.set)}.`],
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
      async run(context, args) {
        const id = args[tools.argument];
        if (id === undefined)
          throw new Failure("schema_validation", `Give ${tools.argument}.`, {
            issues: [{ path: tools.argument, code: "required" }],
          });
        const tenant = await chooseTenant(context, name, id);
        context.record.tenant = String(tenant.id);
        return { envelope: { outcome: "ok", data: tenant, tenant } };
      },
    }),
  ];
}

function toolsetsOf(session: Session): Toolset[] {
  return Object.entries(session.gateway.manifest.config.tenants).map(([name, tenancy]) => {
    const toolset = toolsets.get(tenancy) ?? fixedToolset(toolsFor(name, tenancy));
    toolsets.set(tenancy, toolset);
    return toolset;
  });
}

export const tenantTools: Toolset = {
  list: async (session) => (await Promise.all(toolsetsOf(session).map((toolset) => toolset.list(session)))).flat(),
  find: (session, name) =>
    toolsetsOf(session)
      .map((toolset) => toolset.find(session, name))
      .find(Boolean),
};
