import { defined, own } from "../../base/json.ts";
import type { Operation, Parameter, Schema, SchemaTable } from "../../catalog/operation.ts";
import { keysOfPlace, parameterAt, placeOf, schemaOfPlace } from "../../catalog/places.ts";
import { view } from "../../catalog/schema-view.ts";
import { matchesGlob } from "../../catalog/selector.ts";
import type { Credential } from "../../config/credentials.ts";
import type { ParameterRule } from "../../config/requests.ts";
import type { Settings } from "../../config/settings.ts";
import type { Tenancy } from "../../config/tenants.ts";

/** A copy of `schema` in which the field at `keys` is changed. */
function editField(
  schema: Schema,
  [key = "", ...rest]: string[],
  schemas: SchemaTable,
  change: (field: Schema) => Schema,
): Schema {
  const flat = view(schema, schemas);
  if (flat.items) return { ...flat, items: editField(flat.items, [key, ...rest], schemas, change) };
  const field = own(flat.properties, key);
  if (!field) {
    // The field may be declared in the branches of a union.
    const keyword = flat.oneOf ? "oneOf" : "anyOf";
    const editBranch = (branch: Schema) =>
      own(view(branch, schemas).properties, key) ? editField(branch, [key, ...rest], schemas, change) : branch;
    const branches = flat[keyword]?.map(editBranch);
    if (!branches?.some((branch, index) => branch !== flat[keyword]?.[index])) return schema;
    // A discriminator chooses among the original schemas, so the edited branches have to be checked as well.
    return flat.discriminator ? { allOf: [flat, { anyOf: branches }] } : { ...flat, [keyword]: branches };
  }
  const edited = rest.length > 0 ? editField(field, rest, schemas, change) : change(view(field, schemas));
  return { ...flat, properties: { ...flat.properties, [key]: edited } };
}

function editPlace(operation: Operation, schemas: SchemaTable, place: string, change: (field: Schema) => Schema): void {
  const [part, ...keys] = keysOfPlace(place);
  const parameter = parameterAt(operation, place);
  if (parameter) parameter.schema = change(view(parameter.schema, schemas));
  else if (part === "body" && operation.body)
    operation.body.schema = keys.length > 0 ? editField(operation.body.schema, keys, schemas, change) : change({});
}

function markSupplied(operation: Operation, schemas: SchemaTable, place: string): void {
  const parameter = parameterAt(operation, place);
  if (parameter) parameter.supplied = true;
  else editPlace(operation, schemas, place, (field) => ({ ...field, supplied: true }));
}

function withRule(schema: Schema, rule: ParameterRule): Schema {
  const values = defined({ pattern: rule.pattern, enum: rule.enum });
  const constrained = schema.items ? { ...schema, items: { ...schema.items, ...values } } : { ...schema, ...values };
  return { ...constrained, ...defined({ default: rule.default, minimum: rule.min, maximum: rule.max }) };
}

/** Writes `parameters` and `fileFields` into the operation, so that tools, `describe` and validation all agree. */
export function compileRules(operation: Operation, schemas: SchemaTable, settings: Settings): Set<string> {
  const used = new Set<string>();
  for (const [name, rule] of Object.entries(settings.parameters ?? {})) {
    const parameters = operation.parameters.filter((each) => matchesGlob(name, each.name));
    const inBody = name.startsWith("body.") && schemaOfPlace(operation, schemas, name);
    for (const place of inBody ? [name] : parameters.map(placeOf)) {
      used.add(name);
      operation.rules = { ...operation.rules, [place]: { ...operation.rules?.[place], ...rule } };
      editPlace(operation, schemas, place, (schema) => withRule(schema, rule));
      if (rule.hidden || rule.pin !== undefined) markSupplied(operation, schemas, place);
    }
    for (const parameter of parameters) {
      parameter.description = rule.description ?? parameter.description;
      const required = rule.default === undefined && !rule.hidden && (rule.required ?? parameter.required);
      parameter.required = required || parameter.in === "path" || undefined;
    }
  }
  for (const place of settings.fileFields ?? [])
    editPlace(operation, schemas, place, (field) => ({ ...field, format: "byte" }));
  return used;
}

/** Finds a rule that would have to change a value in each item of a list, which is not supported. */
export function ruleInList(operation: Operation, schemas: SchemaTable): string | undefined {
  const isList = (keys: string[]) => schemaOfPlace(operation, schemas, keys.join("."))?.items !== undefined;
  return Object.entries(operation.rules ?? {}).find(([place, { pattern: _, enum: __, ...rest }]) => {
    const keys = place.startsWith("body.") && Object.keys(rest).length > 0 ? place.split(".") : [];
    return keys.some((_, at) => at > 0 && isList(keys.slice(0, at)));
  })?.[0];
}

/** Removes the parameters that a credential or a constant header fills, so that an agent cannot set them. */
export function withholdOwnValues(operation: Operation, settings: Settings, credential: Credential | undefined): void {
  const headers = Object.keys({ ...settings.headers, ...credential?.headers }).map((name) => `headers.${name}`);
  const key = credential?.type === "apiKey" ? [placeOf({ ...credential, schema: {} })] : [];
  const taken = [...headers, ...key].map((place) => parameterAt(operation, place));
  // Many servers read X_User and x.user as X-User, so no spelling of the caller's header is left to the agent.
  const folded = (name: string) => name.toLowerCase().replace(/[^a-z\d]/g, "");
  const namesCaller = ({ in: location, name }: Parameter) =>
    location === "header" && settings.callerHeader && folded(name) === folded(settings.callerHeader);
  operation.parameters = operation.parameters.filter((each) => !taken.includes(each) && !namesCaller(each));
}

export function markTenant(
  operation: Operation,
  schemas: SchemaTable,
  tenancy: Tenancy,
  settings: Settings,
  writes: boolean,
): void {
  if (settings.tenantIn === false) return;
  const all = [...tenancy.in, ...(settings.tenantIn ?? []), ...(tenancy.header ? [`headers.${tenancy.header}`] : [])];
  const places = all.flatMap((place) => {
    const parameter = parameterAt(operation, place);
    return schemaOfPlace(operation, schemas, place) ? [parameter ? placeOf(parameter) : place] : [];
  });
  operation.tenantPlaces = [...new Set(places)];
  const fromIdentity = tenancy.list.length === 0;
  if (fromIdentity) for (const place of places) markSupplied(operation, schemas, place);
  if (writes && (fromIdentity || places.length === 0)) operation.takesTenant = true;
}

/** Returns the idempotency header, and hides it from the agent: an approved write sends its draft's id there. */
export function claimIdempotencyKey(operation: Operation, settings: Settings): string | undefined {
  const declared = operation.parameters.find(
    (each) => each.in === "header" && /^(x-)?idempotency-key$/i.test(each.name),
  );
  const header = settings.approval?.idempotencyHeader ?? declared?.name;
  const parameter = header === undefined ? undefined : parameterAt(operation, `headers.${header}`);
  if (parameter) Object.assign(parameter, { supplied: true, required: undefined });
  return header;
}

/** Applies `x-monban-examples`. It names places because an overlay cannot edit a shared schema for one operation. */
export function addExamples(operation: Operation, schemas: SchemaTable, examples: Record<string, unknown>): void {
  for (const [place, example] of Object.entries(examples))
    editPlace(operation, schemas, place, (field) => ({ ...field, example }));
}
