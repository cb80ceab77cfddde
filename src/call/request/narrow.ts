import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { mapValues } from "../../base/json.ts";
import type { ServiceEntry } from "../../catalog/format.ts";
import type { NarrowTool } from "../../catalog/narrow-tool.ts";
import type { CallRequest } from "../../policy/call.ts";
import { operationAction } from "../../policy/decide.ts";
import { authorizeOperation } from "../gate.ts";
import { Checker } from "../schema/checker.ts";
import { isNullOrEmpty } from "../schema/scalars.ts";
import { NO_INPUT, requestFor, withBindings } from "./from-values.ts";
import { invalid } from "./validate.ts";
import { omissionMayWiden } from "./widening.ts";

/** Leaves out each `null` or `""` that an argument does not admit, unless the tool is a write that this could widen. */
function withoutBlanks({ input, route }: NarrowTool, args: Record<string, unknown>): Record<string, unknown> {
  const isUnused = ([name, value]: [string, unknown]) => {
    const schema = input.properties && Object.hasOwn(input.properties, name) && input.properties[name];
    if (!schema || !isNullOrEmpty(value) || omissionMayWiden(route, ["query", name])) return false;
    return new Checker({}).check(schema, value, name, "json").issues.length > 0;
  };
  return Object.fromEntries(Object.entries(args).filter((entry) => !isUnused(entry)));
}

/** The request that a narrow tool's arguments stand for. It then goes through the gate like any other. */
export async function narrowRequest(
  context: Step,
  key: string,
  tool: NarrowTool,
  given: Record<string, unknown>,
): Promise<CallRequest> {
  const { gateway, caller } = context;
  const service = gateway.manifest.services[tool.service] as ServiceEntry;
  authorizeOperation(context, operationAction(service, tool.route, key));
  const gatewayArgument = tool.route.effect === "read" ? "cursor" : tool.takesTenant ? "tenant" : "";
  const { [gatewayArgument]: extra, ...passed } = given;
  const own = withoutBlanks(tool, passed);
  const { properties = {} } = tool.input;
  const defaults = Object.entries(properties).filter(([, schema]) => schema.default !== undefined);
  const values = { ...Object.fromEntries(defaults.map(([name, schema]) => [name, schema.default])), ...own };
  const { value, issues } = new Checker({}).check(tool.input, values, "", "json");
  if (gatewayArgument === "cursor" && extra !== undefined && typeof extra !== "string")
    issues.push({ path: "cursor", code: "type", expected: "string" });
  if (issues.length > 0) throw invalid(issues);
  const args = value as Record<string, unknown>;
  const claims = mapValues(caller.claims, (list) => (list.length > 1 ? list : list[0]));
  const variables = {
    caller: {
      id: caller.userId,
      name: caller.name,
      subject: caller.subject,
      email: caller.email,
      groups: caller.groups.length > 0 ? caller.groups : undefined,
      claims,
    },
  };
  const input = withBindings(NO_INPUT, tool.bind, args, variables);
  // Refuse if a binding to `$caller` found nothing: without that filter the call would show everyone's data.
  const lost = Object.entries(tool.bind).find(
    ([place, binding]) =>
      String(binding).includes("$caller") && withBindings(NO_INPUT, { [place]: binding }, args, variables) === NO_INPUT,
  );
  if (lost)
    throw new Failure(
      "forbidden",
      "Nothing was sent: this tool needs a detail of your identity that your sign-in does not have.",
    );
  const request = requestFor(await gateway.catalog.target(service, tool.route), input);
  return {
    ...request,
    narrow: { key, arguments: args },
    pages: tool.pages,
    ...(extra !== undefined && { [gatewayArgument]: extra }),
  };
}
