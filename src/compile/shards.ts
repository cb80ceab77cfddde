import { mapValues } from "../base/json.ts";
import { type RouteTable, routeKey, type Shard } from "../catalog/format.ts";
import type { Operation } from "../catalog/operation.ts";
import type { Compilation, CompiledOperation } from "./compilation.ts";
import type { SchemaCompiler } from "./operation/schemas.ts";

// A shard of this length parses in well under a millisecond.
const SHARD_LENGTH = 48_000;
const GROWTH = 1.5;
const NEIGHBOURS = 4;

interface Pack {
  operations: Record<string, Operation>;
  keys: Set<string>;
  /** The JSON of every schema, parameter and reply in it. */
  parts: Set<string>;
  length: number;
}

const lengthOf = (parts: Set<string>) => parts.values().reduce((sum, { length }) => sum + length, 0);

function shardOf({ operations, keys }: Pack, { table }: SchemaCompiler): Shard {
  const common: unknown[] = [];
  const indexes = new Map<string, number>();
  function indexOf(value: unknown): number {
    const text = JSON.stringify(value);
    const index = indexes.get(text) ?? common.push(value) - 1;
    indexes.set(text, index);
    return index;
  }
  return {
    operations: mapValues(operations, ({ parameters, reply, ...rest }) => ({
      ...rest,
      parameters: parameters.map(indexOf),
      reply: reply === undefined ? undefined : indexOf(reply),
    })),
    common,
    schemas: Object.fromEntries([...keys].map((key) => [key, table[key] ?? {}])),
  };
}

/** Packs neighbours together, and sets each route's `shard`. Operations that need the same large schemas share them. */
export function packShards(
  operations: CompiledOperation[],
  compiler: SchemaCompiler,
  store: Compilation["store"],
): RouteTable["shards"] {
  const texts = mapValues(compiler.table, (schema) => JSON.stringify(schema));
  const packs: Pack[] = [];
  const packByRootSchema = new Map<string | undefined, Pack>();
  for (const { route, operation } of operations) {
    const { parameters, reply, ...rest } = operation;
    const keys = compiler.closure([operation.body?.schema, ...parameters.map(({ schema }) => schema)]);
    const parts = new Set([
      ...[...keys].map((key) => texts[key] ?? ""),
      ...[...parameters, reply ?? ""].map((part) => JSON.stringify(part)),
    ]);
    const own = JSON.stringify(rest).length;
    const maxLength = Math.max(SHARD_LENGTH, GROWTH * (own + lengthOf(parts)));
    const lengthWith = (pack: Pack) => pack.length + own + lengthOf(parts.difference(pack.parts));
    const [root] = keys;
    let pack = [...packs.slice(-NEIGHBOURS), packByRootSchema.get(root)].findLast(
      (each) => each && lengthWith(each) <= maxLength,
    );
    if (!pack) {
      pack = { operations: {}, keys: new Set(), parts: new Set(), length: 0 };
      packs.push(pack);
    }
    Object.assign(pack, { length: lengthWith(pack), keys: pack.keys.union(keys), parts: pack.parts.union(parts) });
    pack.operations[routeKey(route)] = operation;
    packByRootSchema.set(root, pack);
    route.shard = packs.lastIndexOf(pack);
  }
  return packs.map((pack) => store(shardOf(pack, compiler)));
}
