import type { RequestContext } from "../../audit/invocation.ts";
import { charsetIn } from "../../base/bytes.ts";
import { Failure, type Issue } from "../../base/failure.ts";
import { isRecord, own, textOf } from "../../base/json.ts";
import { nearest } from "../../base/nearest.ts";
import { toolName } from "../../catalog/format.ts";
import { fillPath } from "../../catalog/match.ts";
import type { Body, Parameter } from "../../catalog/operation.ts";
import { asContent, DELIMITERS, explodes, headerText, pathText } from "../../catalog/parameter-styles.ts";
import { PART_OF, placeOf } from "../../catalog/places.ts";
import { view } from "../../catalog/schema-view.ts";
import type { Call, Input } from "../../policy/call.ts";
import { Checker } from "../schema/checker.ts";
import { aliasIssues, foldAlias } from "./aliases.ts";
import { asDeclared } from "./normalize.ts";
import { applyRules, ruleIssues } from "./rules.ts";
import { checkEmptyValues } from "./widening.ts";

const MAX_ISSUES = 30;

interface Validation {
  call: Call;
  checker: Checker;
  issues: Issue[];
  warnings: string[];
}

export function invalid(issues: Issue[], help = ""): Failure {
  const places = [...new Set(issues.map(({ path }) => path))];
  const more =
    issues.length > MAX_ISSUES ? ` Only the first ${MAX_ISSUES} of ${issues.length} problems are listed.` : "";
  const message = `Nothing was sent. Correct ${places.slice(0, 8).join(", ")} and call again.${more}${help}`;
  return new Failure("schema_validation", message, { issues: issues.slice(0, MAX_ISSUES) });
}

/** Whether `fields` has a key for this parameter. For one that the gateway sets or withholds, an alias counts too. */
const namesParameter = (fields: object, { name, supplied }: Parameter) =>
  Object.hasOwn(fields, name) || (supplied && Object.keys(fields).some((key) => foldAlias(key) === foldAlias(name)));

function wireIssue({ operation }: Call, parameter: Parameter, value: unknown): Issue | undefined {
  const path = placeOf(parameter);
  if (parameter.in === "header" && /[^ -~\t]/.test(headerText(parameter, asContent(parameter, value))))
    return { path, code: "format", expected: "printable ASCII, which is all that a header can carry" };
  const spread =
    isRecord(value) &&
    parameter.in !== "path" &&
    parameter.in !== "header" &&
    !parameter.mediaType &&
    parameter.style !== "deepObject" &&
    explodes(parameter);
  const clash =
    spread &&
    operation.parameters.find(
      (other) => other !== parameter && other.in === parameter.in && namesParameter(value, other),
    );
  return clash ? { path: `${path}.${clash.name}`, code: "undeclared", expected: `it in ${placeOf(clash)}` } : undefined;
}

/**
 * A space or a pipe between items is escaped just as one inside an item is, and a header escapes nothing, so the
 * upstream cannot tell them apart.
 */
function delimiterWarnings(parameter: Parameter, value: unknown): string[] {
  const inHeader = parameter.in === "header" && !parameter.mediaType ? "," : undefined;
  const delimiter = (explodes(parameter) ? undefined : DELIMITERS[parameter.style ?? "form"]) ?? inHeader;
  if (!delimiter || !Array.isArray(value) || !value.some((item) => textOf(item).includes(delimiter))) return [];
  return [`An item of ${placeOf(parameter)} holds "${delimiter}", which separates items, so it is read as several.`];
}

function undeclaredIssue(
  { call }: Validation,
  location: Parameter["in"],
  name: string,
  value: unknown,
): Issue | undefined {
  const { operation, settings } = call;
  const path = `${PART_OF[location]}.${name}`;
  if (location === "header" && name === "accept") {
    // Another format would bring back the fields that configuration withholds.
    const offered = settings.keep || settings.drop ? operation.produces.slice(0, 1) : operation.produces;
    const wanted = textOf(value);
    const fits = (type: string) =>
      type === wanted ||
      (type.endsWith("/*") && /^[\w.+-]+\/[\w.+-]+$/.test(wanted) && wanted.startsWith(type.replace(/\*.*/, "")));
    const allowed = offered.length > 0 ? offered : ["application/json"];
    return allowed.some(fits) ? undefined : { path, code: "enum", expected: allowed, got: wanted.slice(0, 100) };
  }
  // Even with `relax`, refuse an object: its fields would become query parameters that no guard has checked.
  if (location === "query" && settings.relax?.includes("undeclared") && !isRecord(value)) return undefined;
  const names = operation.parameters.filter((each) => each.in === location && !each.supplied).map((each) => each.name);
  return { path, code: "undeclared", nearest: nearest(name, names), expected: names.length <= 30 ? names : undefined };
}

function checkPart(
  validation: Validation,
  location: Parameter["in"],
  values: Record<string, unknown>,
): Record<string, unknown> {
  const { call, checker, issues, warnings } = validation;
  const declared = call.operation.parameters.filter((each) => each.in === location);
  const entries = Object.entries(values).flatMap(([name, given]) => {
    const parameter = declared.find((each) => each.name === name);
    if (parameter && name === call.settings.approval?.idempotencyHeader && parameter.supplied) {
      warnings.push(`${name} was left out: the draft's own id is sent in its place.`);
      return [];
    }
    const found =
      parameter && given !== undefined
        ? checker.check(parameter.schema, asDeclared(call, parameter, given), placeOf(parameter))
        : undefined;
    const value = found ? found.value : given;
    const issue = parameter
      ? value !== undefined && wireIssue(call, parameter, value)
      : undeclaredIssue(validation, location, name, given);
    issues.push(...(found?.issues ?? []), ...(issue ? [issue] : []));
    if (parameter) warnings.push(...delimiterWarnings(parameter, value));
    return value === null || value === undefined ? [] : [[name, value]];
  });
  const checked = Object.fromEntries(entries);
  for (const parameter of declared.filter(({ required }) => required && !call.settings.relax?.includes("required"))) {
    const value = own(checked, parameter.name);
    if (value === undefined || (Array.isArray(value) && value.length === 0))
      issues.push({ path: placeOf(parameter), code: "required", expected: view(parameter.schema, call.schemas).type });
  }
  return checked;
}

/** Text is always sent as UTF-8, which an upstream that is told of another charset would store as other characters. */
function charsetIssues({ kind, mediaType }: Body, value: unknown): Issue[] {
  const charset = charsetIn(mediaType);
  if (!charset || /^utf-?8$/i.test(charset) || kind === "multipart") return [];
  // A file's bytes are sent as they are.
  const isText = kind === "json" || kind === "form" || typeof value === "string";
  return isText && /\P{ASCII}/u.test(textOf(value))
    ? [{ path: "body", code: "format", expected: `only ASCII, because the gateway cannot write ${charset}` }]
    : [];
}

function checkBody({ call, checker, issues }: Validation, given: unknown): unknown {
  const { body } = call.operation;
  if (!body) {
    if (given !== undefined)
      issues.push({ path: "body", code: "undeclared", expected: "no body: this operation takes none" });
    return undefined;
  }
  if (given === undefined) {
    if (body.required)
      issues.push({ path: "body", code: "required", expected: view(body.schema, call.schemas).required });
    return undefined;
  }
  const { value, issues: found } = checker.check(body.schema, given, "body", body.kind);
  const fields = body.kind === "form" || body.kind === "multipart";
  issues.push(
    ...(found.length === 0 && fields && !isRecord(value)
      ? [{ path: "body", code: "type", expected: "object" }]
      : found.slice(0, 1000)),
    ...charsetIssues(body, value),
  );
  return value;
}

/** The path to send. It stays as the agent wrote it, unless a rule changed one of its values. */
function pathWith({ route, operation }: Call, values: Input["path"]): string {
  return fillPath(route.path, (name) => {
    const parameter = operation.parameters.find((each) => each.in === "path" && each.name === name);
    return parameter ? pathText(parameter, values[name]) : "";
  });
}

/** Applies the configured rules and the document's schemas. Throws `schema_validation` with every problem at once. */
export function validate({ server }: RequestContext, call: Call): Call {
  const [issues, warnings]: [Issue[], string[]] = [[], [...call.warnings]];
  const { standIns } = call.request;
  const validation = { call, checker: new Checker(call.schemas, call.settings.relax, { standIns }), issues, warnings };
  const ruled = applyRules(call, issues, warnings);
  const input: Input = {
    path: checkPart(validation, "path", ruled.path),
    query: checkPart(validation, "query", ruled.query),
    headers: checkPart(validation, "header", ruled.headers),
    cookies: checkPart(validation, "cookie", ruled.cookies),
    body: checkBody(validation, ruled.body),
  };
  checkEmptyValues(call, input, issues, warnings);
  const known = new Set(issues.map(({ path }) => path));
  issues.push(
    ...[...aliasIssues(call, input), ...(standIns ? [] : ruleIssues(call, input))].filter(
      ({ path, code }) => !known.has(path) && (code !== "check" || known.size === 0),
    ),
  );
  if (issues.length > 0)
    throw invalid(
      issues,
      call.request.narrow ? "" : ` ${toolName(server, "describe")} shows what the operation takes.`,
    );
  return { ...call, input, warnings, path: ruled.path === call.input.path ? call.path : pathWith(call, input.path) };
}
