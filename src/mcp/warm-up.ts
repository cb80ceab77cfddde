// Work that an isolate's first request would otherwise do. Cloudflare allows the Worker's start a second of CPU, and a
// request 10 ms. The build has V8 compile plain functions early, but a class's methods and WebAssembly are
// compiled only by running them.
import { LRUCache } from "lru-cache";
import { warmUpAuthorizationServer } from "../auth/oauth/server.ts";
import { decodeText, utf8 } from "../base/bytes.ts";
import { parseJson } from "../base/json.ts";
import { escapedChunks, mayHoldLongNumber } from "../base/simd/json.ts";
import { Checker } from "../call/schema/checker.ts";
import { preload } from "../catalog/catalog.ts";
import type { Manifest } from "../catalog/manifest.ts";
import { matchRoute } from "../catalog/match.ts";
import type { Schema } from "../catalog/operation.ts";
import { occurrences } from "../policy/occurrences.ts";

const SAMPLE_SCHEMA: Schema = {
  type: "object",
  properties: { id: { type: "integer" }, tags: { type: "array", items: { type: "string" } } },
};

const GARBAGE_ARRAYS = 4000;
const GARBAGE_ARRAY_LENGTH = 1000;

/**
 * The objects that start-up made are still in V8's young generation, and its next two collections must copy them all.
 * A Worker cannot ask for a collection, so this makes enough garbage that both run before the first request.
 */
function collectYoungObjects(): void {
  for (let count = 0; count < GARBAGE_ARRAYS; count++) new Array(GARBAGE_ARRAY_LENGTH).fill(0);
}

export function warmUp({ routeTables }: Manifest): void {
  for (const [key, table] of Object.entries(routeTables)) {
    preload(key, table);
    matchRoute(table, "GET", "/");
  }
  warmUpAuthorizationServer();

  const json = decodeText(utf8('{"id":1,"tags":["a"]}'), "utf-8");
  mayHoldLongNumber(json);
  escapedChunks(json);
  const sample = parseJson(json) as Record<string, unknown>;
  new Checker({}).check(SAMPLE_SCHEMA, sample, "body", "json");
  occurrences({ path: {}, query: sample, headers: {}, cookies: {} }, "query.id");
  for (const cache of [new LRUCache<string, object>({ max: 1 }), new LRUCache<string, object>({ maxSize: 1 })])
    cache.set("key", sample, cache.maxSize ? { size: 1 } : undefined).get("key");
  collectYoungObjects();
}
