// Restates a pinned tool list as an OpenAPI document, so that the usual compiler and every setting apply to it.
import { defined, isRecord } from "../../base/json.ts";
import type { McpTool } from "../../catalog/operation.ts";
import { type Json, recordOf, stringOf } from "../document/parse.ts";
import { anchorReferences, Bundle } from "../document/references.ts";
import type { PinnedServer } from "../lock-file.ts";
import type { Skipped } from "../operation/read.ts";

/** What a tool's operation needs that OpenAPI cannot say. */
export interface ToolSource {
  tool: McpTool;
  readOnly: boolean;
  /** The tool as the server listed it. */
  definition: Json;
}

export interface McpSource {
  url: string;
  /** By the path of their operations. */
  tools: Map<string, ToolSource>;
  skipped: Skipped[];
}

const USABLE_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.:-]*(\/[\p{L}\p{N}_][\p{L}\p{N}_.:-]*)*$/u;
const PLAIN_KEYWORDS = ["$schema", "type", "title", "description", "properties", "required"];
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

/** A copy of a tool's schema whose references, which start at the schema itself, start at `pointer` instead. */
function movedTo(pointer: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => movedTo(pointer, item));
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => {
    const isLocalReference = key === "$ref" && typeof item === "string" && item.startsWith("#");
    return [key, isLocalReference ? `${pointer}${item.slice(1)}` : movedTo(pointer, item)];
  });
  return Object.fromEntries(entries);
}

/** The arguments that `x-mcp-header` asks a client to repeat in headers, as header names with their keys. */
function headerArgumentsOf(schema: unknown, keys: string[] = []): [string, string[]][] {
  const { properties, "x-mcp-header": header } = recordOf(schema);
  const nested = Object.entries(recordOf(properties)).flatMap(([key, each]) => headerArgumentsOf(each, [...keys, key]));
  return typeof header === "string" && HEADER_NAME.test(header) ? [[header, keys], ...nested] : nested;
}

function reasonToSkip({ name, execution }: Json, all: Json[]): string | undefined {
  if (typeof name !== "string" || !USABLE_NAME.test(name)) return "its name cannot stand in a path";
  if (all.filter((other) => other.name === name).length > 1) return "the server lists several tools of this name";
  return recordOf(execution).taskSupport === "required" ? "it runs only as a task, which is not supported" : undefined;
}

/** The SDKs list a tool without arguments with empty `properties`. Left open, it would ignore a `dry_run` silently. */
function closedIfEmpty(schema: Json): Json {
  const hasNoProperties = isRecord(schema.properties) && Object.keys(schema.properties).length === 0;
  const takesNothing = hasNoProperties && Object.keys(schema).every((key) => PLAIN_KEYWORDS.includes(key));
  return takesNothing ? { ...schema, additionalProperties: false } : schema;
}

/** A schema of only `{ result: string }` is an SDK's wrapper. It says nothing of the JSON that the text may hold. */
function describesData(outputSchema: unknown): boolean {
  const { result, ...others } = recordOf(recordOf(outputSchema).properties);
  return Boolean(outputSchema) && (recordOf(result).type !== "string" || Object.keys(others).length > 0);
}

/** Adds the tool's schemas to `schemas`, where their own references can reach them. */
function operationFor(definition: Json, schemas: Json): Json {
  const { name, title, description, annotations, inputSchema, outputSchema } = definition;
  function content(kind: string, schema: unknown) {
    const key = `${name}.${kind}`.replaceAll("/", " ");
    const pointer = `#/components/schemas/${encodeURIComponent(key)}`;
    schemas[key] = movedTo(pointer, schema);
    return { "application/json": { schema: movedTo(pointer, schema) } };
  }
  return {
    operationId: name,
    summary: stringOf(title) ?? stringOf(recordOf(annotations).title),
    description,
    requestBody: {
      required: (recordOf(inputSchema).required as unknown[] | undefined)?.length ? true : undefined,
      content: content("input", closedIfEmpty(recordOf(inputSchema))),
    },
    responses: {
      200: { content: describesData(outputSchema) ? content("output", outputSchema) : { "application/json": {} } },
    },
  };
}

export function documentOf(service: string, server: PinnedServer): { bundle: Bundle; mcp: McpSource } {
  const { url, title, protocolVersion } = server;
  const [paths, schemas]: [Json, Json] = [{}, {}];
  const mcp: McpSource = { url, tools: new Map(), skipped: [] };
  for (const definition of server.tools) {
    const path = `/tools/${definition.name}`;
    const reason = reasonToSkip(definition, server.tools);
    if (reason) {
      mcp.skipped.push({ method: "POST", path, reason });
      continue;
    }
    paths[path] = { post: defined(operationFor(definition, schemas)) };
    const headers = headerArgumentsOf(definition.inputSchema);
    const headerArguments = headers.length > 0 ? Object.fromEntries(headers) : undefined;
    const tool = defined({ name: String(definition.name), protocolVersion, headerArguments });
    mcp.tools.set(path, { tool, readOnly: recordOf(definition.annotations).readOnlyHint === true, definition });
  }
  for (const kind of server.alsoOffers)
    mcp.skipped.push({
      method: "*",
      path: `/${kind}`,
      reason: `an MCP server's ${kind} are not offered, only its tools`,
      byDesign: true,
    });

  const root = { openapi: "3.1.0", info: { title: title ?? service, version: "" }, paths, components: { schemas } };
  const bundle = new Bundle(url, root);
  for (const file of anchorReferences(root, url, true))
    if (!bundle.files.has(file)) bundle.files.set(file, { problem: "it leaves the tool's own schema" });
  return { bundle, mcp };
}
