import { createHash, randomUUID } from "node:crypto";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { z } from "zod";
import type { Stock, Tenant } from "./data.ts";
import type { Bearer } from "./oauth.ts";

type Api = { Variables: { tenant: Tenant } };

function refuse(status: ContentfulStatusCode, message: string): never {
  const headers = status === 401 ? { "www-authenticate": 'Bearer error="invalid_token"' } : undefined;
  throw new HTTPException(status, { res: Response.json({ message }, { status, headers }) });
}

function parse<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  return parsed.success ? parsed.data : refuse(400, z.prettifyError(parsed.error));
}

const jsonOf = (c: Context) => c.req.json().catch(() => refuse(400, "The body is not JSON."));
const newId = (prefix: string) => `${prefix}-${randomUUID().slice(0, 8)}`;
const etagOf = (stock: Stock) => `"${createHash("sha256").update(JSON.stringify(stock)).digest("hex").slice(0, 16)}"`;

function findStock({ stock }: Tenant, { warehouseId, sku }: { warehouseId: string; sku: string }): Stock {
  const found = stock.find((each) => each.warehouseId === warehouseId && each.sku === sku);
  return found ?? refuse(404, `${warehouseId} does not stock ${sku}.`);
}

function changeStock(stock: Stock, changes: Partial<Stock>): Stock {
  const { onHand, reserved } = { ...stock, ...changes };
  if (reserved > onHand) refuse(409, `That would leave ${onHand} on hand for ${reserved} reserved.`);
  return Object.assign(stock, changes, { available: onHand - reserved });
}

const stockQuery = z.object({
  warehouseId: z.string().optional(),
  cursor: z.base64url().default(""),
  limit: z.coerce.number().int().min(1).max(100).default(4),
});
const stockChange = z.strictObject({ onHand: z.int().min(0), reorderLevel: z.int().min(0) }).partial();
const newReservation = z.strictObject({
  warehouseId: z.string(),
  sku: z.string(),
  quantity: z.int().min(1),
  reference: z.string().min(1).max(64),
  note: z.string().max(500).optional(),
});

/** The operations of openapi.yaml. */
export function inventoryApi(tenants: Map<string, Tenant>, identify: (token: string) => Promise<Bearer | undefined>) {
  return new Hono<Api>()
    .use(bodyLimit({ maxSize: 10_000_000 }), async (c, next) => {
      const token = c.req.header("authorization")?.replace(/^Bearer /i, "") ?? "";
      const bearer = (await identify(token)) ?? refuse(401, "The access token is missing or has expired.");
      const scope = c.req.method === "GET" ? "inventory:read" : "inventory:write";
      if (!bearer.scopes.has(scope)) refuse(403, `The access token lacks ${scope}.`);
      const tenant = tenants.get(c.req.header("x-tenant-id") ?? "");
      if (!tenant || !bearer.tenants.includes(tenant.id)) refuse(403, "X-Tenant-Id must be your own tenant.");
      c.set("tenant", tenant);
      c.header("x-request-id", randomUUID());
      await next();
    })
    .get("/warehouses", (c) => c.json({ items: c.var.tenant.warehouses }))
    .get("/stock", (c) => {
      const { warehouseId, cursor, limit } = parse(stockQuery, c.req.query());
      const start = parse(z.coerce.number().int().min(0), Buffer.from(cursor, "base64url").toString());
      const all = c.var.tenant.stock.filter((stock) => !warehouseId || stock.warehouseId === warehouseId);
      const end = start + limit;
      const nextCursor = end < all.length ? Buffer.from(String(end)).toString("base64url") : null;
      return c.json({ items: all.slice(start, end), nextCursor });
    })
    .get("/warehouses/:warehouseId/stock/:sku", (c) => {
      const stock = findStock(c.var.tenant, c.req.param());
      return c.json(stock, 200, { etag: etagOf(stock) });
    })
    .patch("/warehouses/:warehouseId/stock/:sku", async (c) => {
      const changes = parse(stockChange, await jsonOf(c));
      const stock = findStock(c.var.tenant, c.req.param());
      const expected = c.req.header("if-match");
      if (expected && expected !== etagOf(stock)) refuse(412, "The stock record has changed.");
      return c.json(changeStock(stock, changes), 200, { etag: etagOf(stock) });
    })
    .get("/reservations", (c) => {
      const reference = c.req.query("reference");
      const all = [...c.var.tenant.reservations.values()];
      return c.json({ items: all.filter((each) => !reference || each.reference === reference) });
    })
    .post("/reservations", async (c) => {
      const wanted = parse(newReservation, await jsonOf(c));
      const { tenant } = c.var;
      const key = c.req.header("idempotency-key");
      const request = JSON.stringify(wanted);
      const earlier = key ? tenant.keys.get(key) : undefined;
      if (earlier && earlier.request !== request) refuse(422, "This idempotency key was used for another request.");
      if (earlier) return c.json(earlier.reservation, 201);
      const stock = findStock(tenant, wanted);
      changeStock(stock, { reserved: stock.reserved + wanted.quantity });
      const reservation = { id: newId("RES"), ...wanted };
      tenant.reservations.set(reservation.id, reservation);
      if (key) tenant.keys.set(key, { request, reservation });
      return c.json(reservation, 201);
    })
    .on(["GET", "DELETE"], "/reservations/:id", (c) => {
      const { tenant } = c.var;
      const reservation = tenant.reservations.get(c.req.param("id")) ?? refuse(404, "There is no such reservation.");
      if (c.req.method !== "DELETE") return c.json(reservation);
      const stock = findStock(tenant, reservation);
      changeStock(stock, { reserved: stock.reserved - reservation.quantity });
      tenant.reservations.delete(reservation.id);
      return c.body(null, 204);
    })
    .post("/documents", async (c) => {
      const { file } = parse(z.object({ file: z.file() }), await c.req.parseBody());
      const id = newId("DOC");
      c.var.tenant.documents.set(id, file);
      return c.json({ id, name: file.name, size: file.size }, 201);
    })
    .get("/documents/:id/content", async (c) => {
      const file = c.var.tenant.documents.get(c.req.param("id")) ?? refuse(404, "There is no such document.");
      return c.body(await file.arrayBuffer(), 200, {
        "content-type": file.type || "application/octet-stream",
        "content-disposition": `attachment; filename*=UTF-8''${encodeURIComponent(file.name)}`,
      });
    });
}
