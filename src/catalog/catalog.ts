import { LRUCache } from "lru-cache";
import { Failure } from "../base/failure.ts";
import { parseJson } from "../base/json.ts";
import { operationSettings } from "../config/merge.ts";
import type { Settings } from "../config/settings.ts";
import { type BlobKey, type Route, type RouteTable, routeKey, type ServiceEntry } from "./format.ts";
import type { Operation, SchemaTable } from "./operation.ts";

/** One operation with all that a call to it needs. The same object comes back while its shard is in memory. */
export interface Target {
  service: ServiceEntry;
  route: Route;
  operation: Operation;
  schemas: SchemaTable;
  settings: Settings;
}

// Parsed JSON takes a few times its text, and an isolate has 128 MB for everything.
const memory = new LRUCache<string, object>({ maxSize: 12_000_000 });
const targets = new WeakMap<object, Target>();

const preloaded = new Map<string, object>();

/** Makes a file of the catalog available without a read, for as long as the isolate lives. */
export function preload(key: string, value: object): void {
  preloaded.set(key, value);
}

export class Catalog {
  readonly #read: (key: string) => Promise<string>;

  constructor(read: (key: string) => Promise<string>) {
    this.#read = read;
  }

  /** Loads one file of the catalog. The result is cached and shared, so callers must not change it. */
  async load<T extends object>(key: BlobKey<T>): Promise<T> {
    const known = preloaded.get(key) ?? memory.get(key);
    if (known) return known as T;
    const text = await this.#read(key);
    const value = memory.get(key) ?? (parseJson(text) as object);
    memory.set(key, value, { size: text.length });
    return value as T;
  }

  table(service: ServiceEntry): Promise<RouteTable> {
    return this.load(service.table);
  }

  async target(service: ServiceEntry, route: Route): Promise<Target> {
    const key = (await this.table(service)).shards[route.shard];
    const shard = key === undefined ? undefined : await this.load(key);
    const stored = shard?.operations[routeKey(route)];
    if (!shard || !stored) throw new Failure("internal", "The catalog is incomplete. Its owner should deploy again.");
    const known = targets.get(stored);
    // Two services built from one document share shards, so the cached target may belong to the other one.
    if (known?.service === service) return known;
    const parameters = stored.parameters.map((index) => shard.common[index]);
    const operation = { ...stored, parameters, reply: shard.common[stored.reply ?? -1] } as Operation;
    const settings = operationSettings(service.settings, operation.settings);
    const target = { service, route, operation, schemas: shard.schemas, settings };
    targets.set(stored, target);
    return target;
  }
}
