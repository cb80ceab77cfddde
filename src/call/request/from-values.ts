import { evaluate } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import { own } from "../../base/json.ts";
import { withValueAt } from "../../base/paths.ts";
import type { Target } from "../../catalog/catalog.ts";
import { fillPath } from "../../catalog/match.ts";
import { pathText } from "../../catalog/parameter-styles.ts";
import { keysOfPlace, parameterAt } from "../../catalog/places.ts";
import type { Binding } from "../../config/common.ts";
import type { CallRequest, Input } from "../../policy/call.ts";
import { TENANT_PLACEHOLDER } from "../../policy/tenants.ts";

/** A request without any values, from which others are built. */
export const NO_INPUT: Input = { path: {}, query: {}, headers: {}, cookies: {} };

export const withPlace = (input: Input, place: string, value: unknown): Input =>
  withValueAt(input, keysOfPlace(place), value);

/**
 * A copy of `base` with each place in `bind` set to its constant, or to its expression evaluated on `data`. An
 * expression that gives null sets nothing.
 */
export function withBindings(
  base: Input,
  bind: Record<string, Binding>,
  data: unknown,
  variables?: Record<string, unknown>,
): Input {
  return Object.entries(bind).reduce((input, [place, binding]) => {
    if (typeof binding !== "string")
      return withPlace(input, place, typeof binding === "object" ? binding.const : binding);
    try {
      const value = evaluate(binding, data, variables);
      return value === null ? input : withPlace(input, place, value);
    } catch (error) {
      throw new Failure(
        "schema_validation",
        `Nothing was sent: a value could not be made from these arguments (${(error as Error).message}).`,
      );
    }
  }, base);
}

/** Builds the request for a tool that knows its operation and has the values by name. */
export function requestFor(
  { service, route, operation }: Target,
  { path, query, headers, cookies, body }: Input,
): CallRequest {
  const filled = fillPath(route.path, (name) => {
    const place = `path.${name}`;
    const rule = operation.rules?.[place];
    const value = own(path, name) ?? rule?.pin ?? rule?.default;
    const parameter = parameterAt(operation, place);
    if (value !== undefined && parameter) return pathText(parameter, value);
    if (operation.tenantPlaces?.includes(place)) return TENANT_PLACEHOLDER;
    throw new Failure("schema_validation", `Nothing was sent. Give ${name} and call again.`, {
      issues: [{ path: name, code: "required" }],
    });
  });
  return {
    service: service.name,
    method: route.method,
    path: filled,
    template: route.path,
    query,
    headers,
    cookies,
    body,
  };
}
