import type { RequestContext } from "../audit/invocation.ts";
import type { Caller } from "../auth/identity/caller.ts";
import { own, textOf } from "../base/json.ts";
import { keysOfPlace, parameterAt, placeOf, schemaOfPlace } from "../catalog/places.ts";
import type { Role } from "../config/access.ts";
import type { Call } from "./call.ts";
import { isFilled, placesNamed } from "./declared-arguments.ts";
import { fieldsNamed, occurrences } from "./occurrences.ts";

type AllowedValues = Role["arguments"][string];

/** A restriction names either one place, such as `query.team`, or every argument of a name, such as `team`. */
const namesPlace = (name: string) => /^(path|query|headers|cookies|body)\./.test(name);

function permittedValues(caller: Caller, allowed: AllowedValues): string[] {
  if (Array.isArray(allowed)) return allowed.map(textOf);
  const identity: Record<string, string[]> = {
    subject: [caller.subject],
    email: caller.email ? [caller.email] : [],
    groups: caller.groups,
  };
  return own(caller.claims, allowed.claim) ?? own(identity, allowed.claim) ?? [];
}

/** Where the operation declares the restricted argument, as keys into the call's input. */
function declaredPlaces(call: Call, name: string): string[][] {
  if (!namesPlace(name)) return placesNamed(call, name);
  if (!schemaOfPlace(call.operation, call.schemas, name)) return [];
  const parameter = parameterAt(call.operation, name);
  return [keysOfPlace(parameter ? placeOf(parameter) : name)];
}

/**
 * A restricted argument must be given, because a filter that is left out would show every value's data. It must stand
 * where the operation declares it: a field of the same name somewhere else is not that filter.
 */
function isGiven({ gateway }: RequestContext, call: Call, name: string): boolean {
  const { narrow } = call.request;
  const narrowTool = gateway.manifest.narrowTools[narrow?.key ?? ""];
  if (own(narrowTool?.input.properties, name)) return isFilled(narrow?.arguments, [name]);
  // A script need not pass its input on, so each of its calls must have the value too.
  const script = own(gateway.manifest.savedScripts, narrow?.key ?? "");
  if (own(script?.input.properties, name) && !isFilled(narrow?.arguments, [name])) return false;
  const places = declaredPlaces(call, name);
  return places.length === 0 || places.some((keys) => isFilled(call.input, keys));
}

/** Describes the first of a role's restrictions on values that a validated call breaks. */
export function argumentViolation(context: RequestContext, role: Role, call: Call): string | undefined {
  for (const [name, allowed] of Object.entries(role.arguments)) {
    const permitted = permittedValues(context.caller, allowed);
    const values = namesPlace(name)
      ? occurrences(call.input, name)
      : fieldsNamed([call.input, call.request.narrow?.arguments], name);
    if (!isGiven(context, call, name) || !values.every((value) => permitted.includes(textOf(value))))
      return `your role needs ${name} to be given as one of: ${permitted.join(", ") || "(none)"}`;
  }
  return undefined;
}
