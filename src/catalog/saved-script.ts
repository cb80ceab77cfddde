import { own } from "../base/json.ts";
import { type BlobKey, type Route, routeKey } from "./format.ts";
import type { Schema } from "./operation.ts";

/** A script of the project that is offered as a narrow tool. Servers and roles name it as they name any other. */
export interface SavedScript {
  title?: string;
  description: string;
  source: BlobKey<{ code: string }>;
  input: Schema;
  /** `input`, simplified for the tool list. */
  inputSchema: Schema;
  /** By service, all that it may call. */
  routes: Record<string, Route[]>;
}

export const operationsOf = ({ routes }: Pick<SavedScript, "routes">): { service: string; route: Route }[] =>
  Object.entries(routes).flatMap(([service, list]) => list.map((route) => ({ service, route })));

export const declaresOperation = ({ routes }: SavedScript, service: string, route: Route): boolean =>
  own(routes, service)?.some((declared) => routeKey(declared) === routeKey(route)) ?? false;

export const declaresWrites = (script: SavedScript): boolean =>
  operationsOf(script).some(({ route }) => route.effect === "write");

/** The service that the script's calls go to without naming one. */
export function onlyService({ routes }: SavedScript): string | undefined {
  const [first, ...others] = Object.keys(routes);
  return others.length === 0 ? first : undefined;
}
