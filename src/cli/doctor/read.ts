import { UserError } from "../../base/user-error.ts";
import { type Route, routeKey, type ServerEntry, toolName, toolOf } from "../../catalog/format.ts";
import { view } from "../../catalog/schema-view.ts";
import { isUsuallyPublic, trialRank } from "../../catalog/trial-read.ts";
import type { Connection } from "../../client/connection.ts";
import type { CompiledOperation, CompiledService } from "../../compile/compilation.ts";
import type { Compiled } from "../../compile/compile.ts";
import { offeredBy } from "../../compile/servers.ts";
import { callTool } from "../request.ts";
import { StageSkipped } from "./stages.ts";

interface ToolError {
  type: string;
  message: string;
  status?: number;
}

const MAX_READS_PER_SERVICE = 6;

const ADVICE: Record<string, string> = {
  not_configured: "Set the secrets first.",
  upstream_auth: "Check the credential's secrets and their rights.",
  upstream_failure: "Check the service's baseUrl, and that the gateway can reach it.",
  upstream_rejected: "Check the service's baseUrl.",
};

function needsArguments({ operation }: CompiledOperation, { entry, schemas }: CompiledService): boolean {
  return Boolean(
    view(operation.body?.schema ?? {}, schemas).required?.length ||
      operation.parameters.some(({ required, supplied }) => required && !supplied) ||
      operation.tenantPlaces?.length ||
      (operation.settings?.atLeastOne ?? entry.settings.atLeastOne),
  );
}

const rank = (compiled: CompiledOperation, service: CompiledService) =>
  needsArguments(compiled, service) ? Number.MAX_SAFE_INTEGER : trialRank(compiled.route);

function readsToTry(service: CompiledService, offered: Set<Route>): Route[] {
  const depth = ({ route }: CompiledOperation) => route.path.split("/").length;
  return service.operations
    .filter(({ route }) => offered.has(route) && route.effect === "read")
    .filter(({ route, operation }) => route.method === "GET" || operation.mcp)
    .filter(({ route }) => !route.path.includes("{"))
    .toSorted((a, b) => rank(a, service) - rank(b, service) || depth(a) - depth(b))
    .slice(0, MAX_READS_PER_SERVICE)
    .map(({ route }) => route);
}

async function tryRead(connection: Connection, server: ServerEntry, service: string, route: Route) {
  const ownTool = toolOf(server, route);
  const { text } = ownTool
    ? await callTool(connection, ownTool, {})
    : await callTool(connection, toolName(server, `api_${route.method.toLowerCase()}`), { service, path: route.path });
  return (JSON.parse(text) as { error?: ToolError }).error;
}

function failure(service: string, route: Route, { type, status, message }: ToolError): UserError {
  const httpStatus = status ? ` (HTTP ${status})` : "";
  const advice = (ADVICE[type] ?? message).replace("baseUrl", route.method === "GET" ? "baseUrl" : "mcp URL");
  return new UserError(`${service}: ${routeKey(route)} gave ${type}${httpStatus}. ${advice}`);
}

/** A good credential can lack the right to one operation. A 401, by contrast, rejects the credential itself. */
const concernsOneOperation = ({ type, status }: ToolError) =>
  type === "upstream_rejected" || (type === "upstream_auth" && status === 403);

/** Makes reads that need no arguments until one succeeds, and returns which one that was. */
export async function checkRead({ compilation }: Compiled, server: ServerEntry, connection: Connection) {
  const offered = new Set(offeredBy(server, compilation).map(({ route }) => route));
  let skipReason = 'no read works without arguments. Try one with "npx --no monban call"';
  for (const name of server.services) {
    const service = compilation.services[name];
    const refusals: UserError[] = [];
    for (const route of service ? readsToTry(service, offered) : []) {
      if (refusals.length > 0 && isUsuallyPublic(route)) continue;
      const error = await tryRead(connection, server, name, route);
      if (!error)
        return `${name}: ${routeKey(route)}${refusals.length > 0 ? `, after ${refusals.length} refused` : ""}`;
      if (concernsOneOperation(error)) refusals.push(failure(name, route, error));
      else if (error.type === "auth_required" || error.type === "tenant_mismatch")
        skipReason =
          "it needs a person's account and tenant. Put a token from the account page in MONBAN_TOKEN, and give the gateway as --url";
      else if (error.type !== "schema_validation") throw failure(name, route, error);
    }
    if (refusals[0]) throw refusals[0];
  }
  throw new StageSkipped(skipReason);
}
