import { Catalog } from "../catalog/catalog.ts";
import type { Manifest } from "../catalog/manifest.ts";
import type { Env } from "./env.ts";

/** The deployed gateway, as one request sees it. */
export interface Gateway {
  env: Env;
  manifest: Manifest;
  catalog: Catalog;
  /** The public origin that this request came to. */
  origin: string;
  /** Keeps work alive after the reply. */
  waitUntil(work: Promise<unknown>): void;
}

const KV_LIFETIME_SECONDS = 30 * 86_400;
const KV_TIMEOUT_MS = 1000;

async function readCatalogFile({ env, waitUntil }: Pick<Gateway, "env" | "waitUntil">, key: string): Promise<string> {
  const cached = await Promise.race([
    env.CATALOG_KV.get(key, { cacheTtl: 86_400 }).catch(() => null),
    scheduler.wait(KV_TIMEOUT_MS),
  ]);
  if (cached) return cached;
  const shipped = await env.SHIPPED_CATALOG.fetch(`https://catalog/${key}`);
  if (!shipped.ok) throw new Error(`The deploy lacks the catalog file ${key}`);
  const text = await shipped.text();
  waitUntil(env.CATALOG_KV.put(key, text, { expirationTtl: KV_LIFETIME_SECONDS }).catch(() => {}));
  return text;
}

export function openGateway(
  manifest: Manifest,
  env: Env,
  execution: Pick<ExecutionContext, "waitUntil">,
  origin: string,
): Gateway {
  const waitUntil = (work: Promise<unknown>) => execution.waitUntil(work);
  const catalog = new Catalog((key) => readCatalogFile({ env, waitUntil }, key));
  return { env, manifest, catalog, origin, waitUntil };
}
