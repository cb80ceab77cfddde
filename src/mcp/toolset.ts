import type { RequestContext, Step } from "../audit/invocation.ts";
import type { Route } from "../catalog/format.ts";
import type { Result } from "./result/envelope.ts";

export interface Annotations {
  readOnlyHint: boolean;
  destructiveHint: boolean;
  idempotentHint: boolean;
  openWorldHint: boolean;
}

/** A tool as `tools/list` shows it, named without the server's prefix. */
export interface ToolDefinition {
  name: string;
  title: string;
  description: string;
  inputSchema: { type: "object"; [keyword: string]: unknown };
  outputSchema?: { type: "object"; [keyword: string]: unknown };
  annotations: Annotations;
  _meta?: Record<string, unknown>;
}

export interface Runnable {
  /** Throws a `Failure` to answer with an error. */
  run(step: Step, args: Record<string, unknown>): Promise<Result>;
  /** Repeat the envelope as `structuredContent`. */
  structured?: boolean;
}

/** One kind of tool. `find` must cost the same however many there are, and `run` checks rights again. */
export interface Toolset {
  list(context: RequestContext): Promise<ToolDefinition[]> | ToolDefinition[];
  find(context: RequestContext, name: string): Promise<Runnable | undefined> | Runnable | undefined;
}

export const LOCAL_READ: Annotations = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};
export const LOCAL_CHANGE: Annotations = { ...LOCAL_READ, readOnlyHint: false };
export const UPSTREAM_READ: Annotations = { ...LOCAL_READ, openWorldHint: true };

export const annotationsOf = ({ effect, method }: Route): Annotations =>
  effect === "read" ? UPSTREAM_READ : upstreamWrite(method);

export function upstreamWrite(method: string): Annotations {
  return {
    readOnlyHint: false,
    destructiveHint: true,
    idempotentHint: method === "PUT" || method === "DELETE",
    openWorldHint: true,
  };
}
