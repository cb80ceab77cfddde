import type { BlobKey, Route, ServerEntry, ServiceEntry } from "../catalog/format.ts";
import type { Operation, SchemaTable } from "../catalog/operation.ts";
import type { LoadedConfig } from "./config/load.ts";

export interface CompiledOperation {
  /** More words for `search`, from the document's `x-monban-keywords`. */
  keywords?: string[];
  route: Route;
  operation: Operation;
}

/** A service before it is sharded. `operations` is in the order of its route table. */
export interface CompiledService {
  entry: ServiceEntry;
  operations: CompiledOperation[];
  schemas: SchemaTable;
  tags: Record<string, string>;
}

/** What the stages after the documents work from. They report a mistake by throwing a `UserError`. */
export interface Compilation extends LoadedConfig {
  services: Record<string, CompiledService>;
  /** Optional services whose documents could not be read, and services that configuration dropped. */
  leftOut: Set<string>;
  servers: Record<string, ServerEntry>;
  /** Adds a file to the catalog. */
  store<T>(value: T): BlobKey<T>;
  warn(message: string): void;
}
