import { routeKey } from "../catalog/format.ts";
import type { Operation, Schema, SchemaTable } from "../catalog/operation.ts";
import { placeOf } from "../catalog/places.ts";
import { branchesOf, view } from "../catalog/schema-view.ts";
import { operationSettings } from "../config/merge.ts";
import type { Tenancy } from "../config/tenants.ts";
import type { Compilation, CompiledOperation, CompiledService } from "./compilation.ts";

const MAX_LISTED = 20;
const MAX_BODY_DEPTH = 4;

/** A place's last name, so that `company_id`, `companyId` and `X-Company-Id` are equal. */
const nameAt = (place: string) => (place.split(".").at(-1) ?? "").toLowerCase().replace(/^x-|[-_]|\[\]$/g, "");

function bodyPlaces(schema: Schema | undefined, schemas: SchemaTable, place = "body", depth = 0): string[] {
  if (!schema || depth >= MAX_BODY_DEPTH) return [];
  const flat = view(schema, schemas);
  const object = flat.items ? view(flat.items, schemas) : flat;
  return [object, ...branchesOf(object).map((branch) => view(branch, schemas))]
    .flatMap(({ properties = {} }) => Object.entries(properties))
    .filter(([, field]) => !field.readOnly && !field.supplied)
    .flatMap(([name, field]) => [`${place}.${name}`, ...bodyPlaces(field, schemas, `${place}.${name}`, depth + 1)]);
}

/** The declared places that have the name of a tenant's id, and that the guard does not look at. */
function overlookedPlaces(operation: Operation, schemas: SchemaTable, tenancy: Tenancy): string[] {
  // `id` alone, as in `path.id` or `body.company.id`, is every record's field.
  const names = [...tenancy.in, tenancy.header ?? "id"].map(nameAt).filter((name) => name !== "id");
  const parameters = operation.parameters.filter(({ supplied }) => !supplied).map(placeOf);
  return [...new Set([...parameters, ...bodyPlaces(operation.body?.schema, schemas)])].filter(
    (place) => names.includes(nameAt(place)) && !operation.tenantPlaces?.includes(place),
  );
}

function listed(operations: CompiledOperation[]): string {
  const keys = operations.slice(0, MAX_LISTED).map(({ route }) => routeKey(route));
  return `${keys.join(", ")}${operations.length > MAX_LISTED ? ` and ${operations.length - MAX_LISTED} more` : ""}`;
}

function warningsFor({ entry, operations, schemas }: CompiledService, tenancy: Tenancy): string[] {
  const tenanted = operations.filter(
    ({ operation }) => operationSettings(entry.settings, operation.settings).tenantIn !== false,
  );
  const byPlace = new Map<string, CompiledOperation[]>();
  for (const each of tenanted)
    for (const place of overlookedPlaces(each.operation, schemas, tenancy))
      byPlace.set(place, [...(byPlace.get(place) ?? []), each]);
  const warnings = [...byPlace].map(
    ([place, holders]) =>
      `${entry.name}: ${place} has the name of the tenant's id, and nothing checks it in ${listed(holders)}. ` +
      `Add it to tenants.${entry.tenancy}.in.`,
  );
  const unguarded = tenanted.filter(({ operation }) => !tenancy.header && !operation.tenantPlaces?.length);
  if (unguarded.length > 0 && tenancy.unguarded !== "refuse")
    warnings.push(
      `${entry.name}: these operations have no place for the tenant's id, so they can reach any tenant's data: ` +
        `${listed(unguarded)}. Give each its \`tenantIn\` (false if it belongs to no tenant), or set ` +
        `tenants.${entry.tenancy}.unguarded to refuse.`,
    );
  return warnings;
}

/** Warns of the operations and places in each tenanted service that the tenant guard cannot check. */
export function warnOfUnguardedTenants({ config, services, warn }: Compilation): void {
  for (const service of Object.values(services)) {
    const tenancy = config.tenants[service.entry.tenancy ?? ""];
    for (const warning of tenancy ? warningsFor(service, tenancy) : []) warn(warning);
  }
}
