import { defined, isRecord, own } from "../../base/json.ts";
import type { Method, Route } from "../../catalog/format.ts";
import type { Operation } from "../../catalog/operation.ts";
import { clip } from "../../catalog/prose.ts";
import { asList, booleanOf } from "../document/keywords.ts";
import { METHOD_KEYS, normalizeOperation, normalizePathItem } from "../document/normalize-operation.ts";
import { type Json, listOf, recordOf, stringOf } from "../document/parse.ts";
import { type Bundle, UnusableOperationError } from "../document/references.ts";
import { upgradeOperation } from "../document/swagger.ts";
import { UNREADABLE } from "../document/yaml-repairs.ts";
import { markMultiSegmentValues } from "./path-values.ts";
import { replyOf } from "./reply.ts";
import { bodyOf, declaredParameters, parametersOf } from "./request.ts";
import { type SchemaCompiler, shortText } from "./schemas.ts";

const CALLABLE = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];
const MAX_SUMMARY_LENGTH = 120;
const MAX_DESCRIPTION_LENGTH = 1200;

/** One path and method of a document, before its operation is read. */
export interface OperationEntry extends Pick<Route, "path" | "id" | "tags"> {
  method: Method;
  item: Json;
  source: unknown;
  /** The `x-mcp` extension, of the operation or its path. */
  marked?: boolean;
}

export interface Skipped {
  method: string;
  path: string;
  reason: string;
  /** Nothing is wrong: monban does not offer this kind of thing. */
  byDesign?: true;
  location?: string;
}

export const locationOf = ({ path, method }: Pick<Skipped, "path" | "method">): string =>
  `#/paths/${path.replaceAll("~", "~0").replaceAll("/", "~1")}/${method.toLowerCase()}`;

function methodsOf(item: Json): [string, unknown][] {
  const usual = Object.entries(item).filter(([key]) => METHOD_KEYS.includes(key.toLowerCase()));
  return [...usual, ...Object.entries(recordOf(item.additionalOperations))];
}

function markOf(mark: unknown): boolean | undefined {
  if (!isRecord(mark)) return booleanOf(mark);
  return !(booleanOf(mark.enabled) === false || booleanOf(mark.disabled) || booleanOf(mark.exclude));
}

export function entriesOf(bundle: Bundle): { entries: OperationEntry[]; broken: Skipped[] } {
  const broken: Skipped[] = [];
  const paths = Object.entries(recordOf(bundle.root.paths)).filter(([path]) => !path.startsWith("x-"));
  const entries = paths.flatMap(([path, given]) => {
    try {
      if (METHOD_KEYS.includes(path))
        throw new UnusableOperationError("it stands among the paths. Indent it under its own");
      const item = normalizePathItem(bundle.follow(given), bundle);
      if (item[UNREADABLE]) throw new UnusableOperationError(`its YAML is broken at ${item[UNREADABLE]}`);
      return methodsOf(item).map(([verb, source]): OperationEntry => {
        const { operationId, tags, "x-mcp": mark } = recordOf(source);
        const marked = markOf(mark ?? item["x-mcp"]);
        return {
          method: verb.toUpperCase() as Method,
          path,
          id: stringOf(operationId),
          tags: asList(tags ?? []).map(String),
          item,
          source,
          marked,
        };
      });
    } catch (error) {
      if (!(error instanceof UnusableOperationError)) throw error;
      broken.push({ method: "*", path, reason: error.message });
      return [];
    }
  });
  return { entries, broken };
}

/** Lists webhooks and callbacks. The API sends these requests itself, so they cannot become tools. */
export function inboundOf(bundle: Bundle, entries: OperationEntry[]): { kind: string; name: string; method: string }[] {
  const listed = (kind: string, name: string, item: unknown) =>
    methodsOf(bundle.tryFollow(item)).map(([method]) => ({ kind, name, method: method.toUpperCase() }));
  const webhooks = Object.entries(recordOf(bundle.root.webhooks ?? bundle.root["x-webhooks"]));
  const callbacks = entries.flatMap(({ source }) => Object.entries(recordOf(recordOf(source).callbacks)));
  return [
    ...webhooks.flatMap(([name, item]) => listed("webhook", name, item)),
    ...callbacks.flatMap(([name, urls]) =>
      Object.values(bundle.tryFollow(urls)).flatMap((item) => listed("callback", name, item)),
    ),
  ];
}

export const securitySchemes = (root: Json): Json =>
  recordOf(root.securityDefinitions ?? recordOf(root.components).securitySchemes);

function scopesOf(bundle: Bundle, security: unknown): string[][] | undefined {
  const schemes = securitySchemes(bundle.root);
  const isOAuth = (name: string) => /^(oauth2|openIdConnect)$/.test(String(bundle.tryFollow(own(schemes, name)).type));
  const choices = asList(security ?? []).map((choice) => Object.entries(recordOf(choice)));
  if (choices.some((choice) => choice.length === 0)) return undefined;
  // Only the OAuth alternatives count: an API key says nothing about which scopes a token needs.
  const sets = choices
    .filter((choice) => choice.some(([name]) => isOAuth(name)))
    .map((choice) => choice.flatMap(([name, scopes]) => (isOAuth(name) ? asList(scopes ?? []).map(String) : [])));
  return sets.length > 0 && sets.every(({ length }) => length > 0) ? sets : undefined;
}

/** Some generators give every GET a body that is an object without fields. Leaving that out loses nothing. */
function carriesData(bundle: Bundle, requestBody: unknown): boolean {
  return Object.values(recordOf(bundle.tryFollow(requestBody).content)).some((media) => {
    const { type, properties, allOf } = bundle.tryFollow(recordOf(media).schema);
    return type !== "object" || allOf !== undefined || Object.keys(recordOf(properties)).length > 0;
  });
}

export interface ReadOperation {
  route: Route;
  operation: Operation;
  servers: unknown[];
  replyHeaders: string[];
  keywords: string[];
  examples: Json;
  hasSummary: boolean;
}

/** Throws an `UnusableOperationError` for an operation that cannot work. `path` is the one to call, which has no fragment. */
export function readOperation(compiler: SchemaCompiler, entry: OperationEntry, path: string): ReadOperation {
  const { bundle } = compiler;
  const { method, item, id, tags } = entry;
  if (!CALLABLE.includes(method))
    throw new UnusableOperationError(`${method} is not among the methods that tools send`);
  if (!isRecord(entry.source)) throw new UnusableOperationError("it is not an operation object");
  if (!/^\/(?:[^{}\\]|\{[^{}/]+\})*$/.test(path) || /\/\.\.?(\/|$)|^\/\//.test(path))
    throw new UnusableOperationError("its path is not a valid template");
  const given = normalizeOperation(bundle.follow(entry.source), bundle);
  if (given[UNREADABLE]) throw new UnusableOperationError(`its YAML is broken at ${given[UNREADABLE]}`);
  const declared = declaredParameters(bundle, item, given);
  const source = bundle.root.swagger ? upgradeOperation(bundle, given, declared) : { ...given, parameters: declared };
  const reads = method === "GET" || method === "HEAD";
  const { requestBody, summary: ownSummary, description: ownDescription, security, servers } = source as Json;
  if (reads && booleanOf(bundle.tryFollow(requestBody).required))
    throw new UnusableOperationError(`it requires a body, which a ${method} cannot carry`);
  if (reads && carriesData(bundle, requestBody))
    bundle.problems.add("body", given, "requestBody", `${method} ${path}, because a ${method} cannot carry one`);
  const reply = replyOf(bundle, source);
  const parameters = parametersOf(compiler, source.parameters as Json[], path);
  const body = reads ? undefined : bodyOf(compiler, requestBody);
  compiler.closure(parameters.map(({ schema }) => schema));
  markMultiSegmentValues(parameters, compiler.table);
  const description = shortText(ownDescription ?? item.description, MAX_DESCRIPTION_LENGTH);
  const summary = shortText(ownSummary ?? item.summary, MAX_SUMMARY_LENGTH);
  return {
    route: defined({
      method,
      path,
      id,
      summary: summary ?? (description ? clip(description, MAX_SUMMARY_LENGTH) : `${method} ${path}`),
      tags,
      effect: reads ? "read" : "write",
      deprecated: given.deprecated === true || undefined,
      scopes: scopesOf(bundle, security ?? bundle.root.security),
      shard: 0,
    }),
    operation: defined({
      description: description === summary ? undefined : description,
      parameters,
      body,
      produces: reply.produces,
      reply: reply.shape,
      replyHeaders: reply.headers.length > 0 ? [...new Set(reply.headers)] : undefined,
    }),
    servers: [servers, item.servers].map(listOf).find(({ length }) => length > 0) ?? [],
    replyHeaders: reply.headers,
    keywords: listOf(given["x-monban-keywords"]).map(String),
    examples: recordOf(given["x-monban-examples"]),
    hasSummary: summary !== undefined,
  };
}
