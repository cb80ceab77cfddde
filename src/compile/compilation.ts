import { closest } from "../base/nearest.ts";
import {
  type BlobKey,
  type Route,
  type RouteTable,
  routeKey,
  type ServerEntry,
  type ServiceEntry,
} from "../catalog/format.ts";
import type { Operation, SchemaTable } from "../catalog/operation.ts";
import { selects } from "../catalog/selector.ts";
import type { KeyPath } from "./config/layer.ts";
import type { LoadedConfig } from "./config/load.ts";

export interface CompiledOperation {
  route: Route;
  operation: Operation;
  /** More words for `search`, from the document's `x-monban-keywords`. */
  keywords?: string[];
  /** False where the summary was made up from other text. */
  hasSummary: boolean;
  /** Its path in the document, with any fragment. */
  documentPath: string;
  /** For an MCP tool, its definition as the server listed it. */
  definition?: Record<string, unknown>;
}

/** A compiled service. `operations` is in the order of its route table. */
export interface CompiledService {
  entry: ServiceEntry;
  table: RouteTable;
  operations: CompiledOperation[];
  schemas: SchemaTable;
  tags: Record<string, string>;
}

/** The state that the build stages after the documents share. A stage reports a mistake by throwing a `UserError`. */
export interface Compilation extends LoadedConfig {
  services: Record<string, CompiledService>;
  /** Optional services whose documents could not be read, and services that configuration dropped. */
  leftOut: Set<string>;
  servers: Record<string, ServerEntry>;
  /** Adds a file to the catalog. */
  store<T>(value: T): BlobKey<T>;
  warn(message: string): void;
}

export function matchesNothing(selector: string, routes: Pick<Route, "method" | "path" | "id">[]): string {
  const [near] = closest(
    selector,
    routes.flatMap((route) => [routeKey(route), route.id ?? []].flat()),
    1,
  );
  return `"${selector}" matches no operation${near ? `. The nearest is "${near}"` : ""}.`;
}

/** The one operation that a setting names. Undefined if a preset names one that the user's configuration left out. */
export function operationNamed(
  loaded: LoadedConfig,
  path: KeyPath,
  selector: string,
  operations: CompiledOperation[],
): CompiledOperation | undefined {
  const found = operations.filter(({ route }) => selects(selector, route));
  if (found.length > 1) throw loaded.mistake(path, `"${selector}" matches ${found.length} operations. Name one.`);
  if (found[0] || loaded.locate(path).preset) return found[0];
  throw loaded.mistake(
    path,
    matchesNothing(
      selector,
      operations.map(({ route }) => route),
    ),
  );
}
