import { own } from "../base/json.ts";
import { closest } from "../base/nearest.ts";
import { routeKey, SCRIPT_TOOL } from "../catalog/format.ts";
import { schemaOfPlace } from "../catalog/places.ts";
import { matchesGlob, type Narrowing, selects } from "../catalog/selector.ts";
import { type Compilation, matchesNothing, operationNamed } from "./compilation.ts";
import type { KeyPath } from "./config/layer.ts";
import type { LoadedConfig } from "./config/load.ts";
import { FIXED_TOOLS } from "./tool-names.ts";
import { warnOfUnguardedTenants } from "./unguarded-tenants.ts";

/** Every name that one section gives of another must exist. Checked before any document is read. */
export function checkNames({ config, dropped, locate, mistake }: LoadedConfig): void {
  function check(
    path: KeyPath,
    name: string | undefined,
    section: "services" | "credentials" | "tenants" | "narrowTools",
  ) {
    if (name === undefined || Object.hasOwn(config[section], name)) return;
    if (section === "services" ? dropped.includes(name) : section === "narrowTools" && locate(path).preset) return;
    const [near] = closest(name, Object.keys(config[section]), 1);
    throw mistake(path, `"${name}" is not under \`${section}\`. ${near ? `Did you mean "${near}"?` : "Add it there."}`);
  }
  for (const [name, { credential, tenancy }] of Object.entries(config.services)) {
    check(["services", name, "credential"], credential, "credentials");
    check(["services", name, "tenancy"], tenancy, "tenants");
  }
  for (const section of ["servers", "roles"] as const)
    for (const [name, { services = [] }] of Object.entries(config[section]))
      for (const [at, service] of services.entries()) check([section, name, "services", at], service, "services");
  for (const [name, { narrowTools = [] }] of Object.entries(config.servers))
    for (const [at, tool] of narrowTools.entries())
      if (!Object.hasOwn(config.savedScripts, tool)) check(["servers", name, "narrowTools", at], tool, "narrowTools");
  for (const [name, { service }] of Object.entries(config.narrowTools))
    check(["narrowTools", name, "service"], service, "services");
  for (const [name, { operations }] of Object.entries(config.savedScripts))
    for (const service of Object.keys(operations))
      check(["savedScripts", name, "operations", service], service, "services");
  for (const [name, { list }] of Object.entries(config.tenants))
    for (const [at, { service }] of list.entries())
      check(["tenants", name, "list", at, "service"], service, "services");
  if (Object.keys(config.services).length === 0)
    throw mistake(["services"], "add a service with its `spec` or `mcp`, or a preset under `extends`.");
}

function checkNarrowing(
  { services, mistake, leftOut }: Compilation,
  path: KeyPath,
  names: string[],
  { tags = [], operations }: Narrowing,
) {
  if (names.some((name) => leftOut.has(name))) return;
  const routesOf = (among: string[]) =>
    among.flatMap((name) => own(services, name)?.operations.map(({ route }) => route) ?? []);
  const lists: [string[], string[]][] = Array.isArray(operations)
    ? [[names, operations]]
    : Object.entries(operations ?? {}).map(([name, selectors]) => [names.filter((each) => each === name), selectors]);
  for (const [among, selectors] of [...lists, [names, tags.map((tag) => `tag:${tag}`)] as [string[], string[]]]) {
    const unmatched = selectors.find((selector) => !routesOf(among).some((route) => selects(selector, route)));
    if (unmatched) throw mistake(path, matchesNothing(unmatched, routesOf(among)));
  }
}

function checkRoles(compilation: Compilation): void {
  const { config, services, mistake, servers } = compilation;
  const operations = Object.values(services).flatMap((service) =>
    service.operations.map((each) => ({ ...each, service })),
  );
  const tools = [
    ...FIXED_TOOLS,
    SCRIPT_TOOL,
    ...Object.keys(config.narrowTools),
    ...Object.keys(config.savedScripts),
    ...Object.values(servers).flatMap((server) => Object.keys(server.narrowTools)),
    ...operations.flatMap(({ route }) => route.tool ?? []),
  ];
  for (const [name, role] of Object.entries(config.roles)) {
    checkNarrowing(compilation, ["roles", name], role.services, role);
    const unknown = role.tools?.find((glob) => !tools.some((tool) => matchesGlob(glob, tool)));
    if (unknown)
      throw mistake(
        ["roles", name, "tools"],
        `no tool is named "${unknown}". Did you mean "${closest(unknown, tools, 1)}"?`,
      );
    // A misspelt restriction would restrict nothing.
    const exists = (argument: string) =>
      Object.values(config.narrowTools).some((tool) => argument in tool.arguments) ||
      Object.values(config.savedScripts).some(({ inputs }) => argument in inputs) ||
      operations.some(({ operation, service }) =>
        ["", "path.", "query.", "headers.", "cookies.", "body."].some((part) =>
          schemaOfPlace(operation, service.schemas, part + argument),
        ),
      );
    const unmatched = Object.keys(role.arguments).find((argument) => !exists(argument));
    if (unmatched)
      throw mistake(
        ["roles", name, "arguments", unmatched],
        "no operation or narrow tool has this argument. Correct its name.",
      );
  }
}

/** Checks each tenancy, and replaces the selectors of its `list` reads by route keys. */
function checkTenants(compilation: Compilation): void {
  const { config, services, mistake } = compilation;
  for (const [name, tenancy] of Object.entries(config.tenants)) {
    const users = Object.values(services).filter(({ entry }) => entry.tenancy === name);
    const listed = tenancy.list.length > 0;
    tenancy.list = tenancy.list.flatMap((source, at) => {
      const reads = services[source.service]?.operations.filter(({ route }) => route.effect === "read");
      const found =
        reads && operationNamed(compilation, ["tenants", name, "list", at, "operation"], source.operation, reads);
      return found ? [{ ...source, operation: routeKey(found.route) }] : [];
    });
    if (users.length === 0) continue;
    if (listed && tenancy.list.length === 0)
      throw mistake(
        ["tenants", name, "list"],
        "every read that lists tenants is left out. Keep one of their services.",
      );
    const placed = users.some(({ operations }) => operations.some(({ operation }) => operation.tenantPlaces?.length));
    if (tenancy.in.length > 0 && !placed && !compilation.locate(["tenants", name, "in"]).preset)
      throw mistake(["tenants", name, "in"], "no operation has any of these places. Correct them, or use `header`.");
  }
}

export function checkAccess(compilation: Compilation): void {
  for (const server of Object.values(compilation.servers))
    checkNarrowing(compilation, ["servers", server.name], server.services, server);
  checkRoles(compilation);
  checkTenants(compilation);
  warnOfUnguardedTenants(compilation);
}
