import type { RequestContext } from "../audit/invocation.ts";
import { Failure } from "../base/failure.ts";
import { own, textOf } from "../base/json.ts";
import { keysOfPlace, parameterAt, placeOf, schemaOfPlace } from "../catalog/places.ts";
import type { Role } from "../config/access.ts";
import type { Call } from "./call.ts";
import { isFilled, placesNamed } from "./declared-arguments.ts";
import { fieldsNamed, occurrences } from "./occurrences.ts";
import { grantsFor } from "./roles.ts";

const PARTS = ["path", "query", "headers", "cookies", "body"];

function breach(
  { caller, gateway }: RequestContext,
  call: Call,
  name: string,
  allowed: Role["arguments"][string],
): string | undefined {
  const { input, operation, schemas, request } = call;
  const identity: Record<string, string[]> = {
    subject: [caller.subject],
    email: caller.email ? [caller.email] : [],
    groups: caller.groups,
  };
  const permitted = Array.isArray(allowed)
    ? allowed.map(textOf)
    : (own(caller.claims, allowed.claim) ?? own(identity, allowed.claim) ?? []);
  const isPlace = PARTS.includes(name.split(".")[0] ?? "") && name.includes(".");
  const values = isPlace ? occurrences(input, name) : fieldsNamed([input, request.narrow?.arguments], name);
  const parameter = isPlace ? parameterAt(operation, name) : undefined;
  const stated =
    isPlace && schemaOfPlace(operation, schemas, name) ? [keysOfPlace(parameter ? placeOf(parameter) : name)] : [];
  const places = isPlace ? stated : placesNamed(call, name);
  const tool = gateway.manifest.narrowTools[request.narrow?.key ?? ""];
  // Left out, a filter would show every value's data. A field of its name somewhere else is not that filter.
  const given = own(tool?.input.properties, name)
    ? isFilled(request.narrow?.arguments, [name])
    : places.length === 0 || places.some((keys) => isFilled(input, keys));
  const fine = given && values.every((value) => permitted.includes(textOf(value)));
  return fine ? undefined : `your role needs ${name} to be given as one of: ${permitted.join(", ") || "(none)"}`;
}

/** Restrictions on values, checked once they are validated. One role must allow the whole call. */
export function authorizeArguments(context: RequestContext, call: Call): void {
  const breaches = grantsFor(context, call.service, call.route, call.request.narrow?.key).map((role) =>
    Object.entries(role.arguments)
      .map(([name, allowed]) => breach(context, call, name, allowed))
      .find(Boolean),
  );
  if (!breaches.includes(undefined)) throw new Failure("forbidden", `Nothing was sent: ${breaches[0]}.`);
}
