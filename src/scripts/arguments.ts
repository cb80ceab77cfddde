// Checks the arguments of `api`'s functions. The gate checks the request itself, as it does for every tool.

import { Failure } from "../base/failure.ts";
import { isNumeric, isRecord, textOf } from "../base/json.ts";
import { nearest } from "../base/nearest.ts";
import type { CallRequest } from "../policy/call.ts";
import { refuseStandIns, withStandIns } from "./stand-ins.ts";
import type { ApiCall } from "./task.ts";
import { fromGuest } from "./values.ts";

const REQUEST_OPTIONS = ["service", "query", "headers", "body", "tenant"];
const WRITE_OPTIONS = [...REQUEST_OPTIONS, "merge"];
const LIST_OPTIONS = [...REQUEST_OPTIONS, "method"];
const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

// What a template literal makes of a missing value or an object.
const ACCIDENTAL_SEGMENT = /(?:^|\/)(undefined|null|NaN|\[object \w+\])(?:\/|$)/;

export const scriptError = (problem: string) => new Failure("script_error", `The script is wrong: ${problem}`);

function adviceFor(option: string, allowed: string[]): string {
  if (option === "select") return "Shape the reply in JavaScript instead.";
  if (option === "pages" || option === "cursor") return "api.all and api.rows read every page.";
  const meant = nearest(option, allowed);
  if (meant) return `Did you mean \`${meant}\`?`;
  return `The options are ${allowed.join(", ")}${allowed.includes("query") ? "; parameters go inside `query`" : ""}.`;
}

function parseOptions(given: unknown, allowed: string[], marker: string) {
  const options = fromGuest(given, { marker, subject: "the request", undefinedValues: "refuse" });
  if (!isRecord(options)) throw scriptError("the options must be an object, such as { query: { … } }.");
  for (const [name, value] of Object.entries(options)) {
    if (!allowed.includes(name))
      throw scriptError(`\`${name.slice(0, 100)}\` is no option. ${adviceFor(name, allowed)}`);
    if (name !== "body" && (value === null || value === ""))
      throw scriptError(`\`${name}\` is ${JSON.stringify(value)}. Give it a value, or leave the key out.`);
  }
  const { service, tenant, merge = false } = options;
  refuseStandIns([service, tenant], marker, "to choose a service or a tenant");
  if (typeof merge !== "boolean") throw scriptError("`merge` must be true or false.");
  if (service !== undefined && typeof service !== "string") throw scriptError("`service` must be a service's name.");
  if (tenant !== undefined && typeof tenant !== "string" && !isNumeric(tenant))
    throw scriptError("`tenant` must be the `id` of one of `await api.tenants()`.");
  return { ...options, service, tenant: tenant === undefined ? undefined : textOf(tenant) } as Partial<CallRequest> & {
    tenant?: string;
  };
}

function parsePath(given: unknown, marker: string): string {
  const path = fromGuest(given, { marker, subject: "the path", undefinedValues: "omit" });
  if (typeof path !== "string") throw scriptError('the path must be a string, such as "/orders".');
  const [, accident] = ACCIDENTAL_SEGMENT.exec(path) ?? [];
  if (accident) throw scriptError(`a value in the path ${path.slice(0, 200)} is ${accident}.`);
  return path;
}

function parseMethod(given: unknown): string {
  const method = textOf(given).toUpperCase();
  if (!METHODS.includes(method)) throw scriptError(`\`method\` must be one of ${METHODS.join(", ")}.`);
  return method;
}

/** The arguments of `api.get`, `api.post` and so on, after their method. */
export function parseRequest([method, path, options]: unknown[], marker: string): ApiCall {
  const { tenant, ...rest } = parseOptions(options, method === "GET" ? REQUEST_OPTIONS : WRITE_OPTIONS, marker);
  return {
    request: withStandIns({ ...rest, method: parseMethod(method), path: parsePath(path, marker) }, marker),
    tenant,
  };
}

/** The arguments of `api.all` and `api.rows`. */
export function parseList([path, options]: unknown[], marker: string): ApiCall {
  const { tenant, method = "GET", ...rest } = parseOptions(options, LIST_OPTIONS, marker);
  return {
    request: withStandIns({ ...rest, method: parseMethod(method), path: parsePath(path, marker) }, marker),
    tenant,
  };
}

/** The one option of `api.tenants`. */
export const parseService = ([options]: unknown[], marker: string): string | undefined =>
  parseOptions(options, ["service"], marker).service;
