export interface Account {
  /** One tenant, or several. It becomes the claim `tenant`. */
  tenant: string | string[];
  groups: string[];
}

export const ACCOUNTS = new Map<string, Account>([
  ["manager", { tenant: "hardware", groups: ["managers"] }],
  ["east-clerk", { tenant: "hardware", groups: ["east-clerks"] }],
  ["garden-clerk", { tenant: "garden", groups: ["east-clerks"] }],
  ["head-office", { tenant: ["hardware", "garden"], groups: ["managers"] }],
]);

export interface Stock {
  tenantId: string;
  warehouseId: string;
  sku: string;
  name: string;
  onHand: number;
  reserved: number;
  available: number;
  reorderLevel: number;
  unitCost: number;
}

export interface Reservation {
  id: string;
  warehouseId: string;
  sku: string;
  quantity: number;
  reference: string;
  note?: string;
}

export interface Tenant {
  id: string;
  name: string;
  warehouses: { id: string; name: string }[];
  stock: Stock[];
  reservations: Map<string, Reservation>;
  /** By idempotency key: the request that first used it, and what it made. */
  keys: Map<string, { request: string; reservation: Reservation }>;
  documents: Map<string, File>;
}

const WAREHOUSES = [
  { id: "WH-EAST", name: "East warehouse" },
  { id: "WH-WEST", name: "West warehouse" },
];

function tenant(id: string, name: string, quantity: number, products: string[]): Tenant {
  const stock = WAREHOUSES.flatMap((warehouse, w) =>
    products.map((product, p): Stock => {
      const onHand = quantity + 10 * p + 5 * w;
      const item = { tenantId: id, warehouseId: warehouse.id, sku: `SKU-${100 + p}`, name: product };
      return { ...item, onHand, reserved: 0, available: onHand, reorderLevel: 20, unitCost: 3.17 + p };
    }),
  );
  const priceList = ["sku,name", ...products.map((product, p) => `SKU-${100 + p},${product}`), ""].join("\n");
  const documents = new Map([["DOC-1", new File([priceList], "products.csv", { type: "text/csv" })]]);
  return { id, name, warehouses: WAREHOUSES, stock, reservations: new Map(), keys: new Map(), documents };
}

/** Both tenants use the same warehouse ids and SKUs, so only the tenant tells their stock apart. */
export function seedTenants(): Map<string, Tenant> {
  const tenants = [
    tenant("hardware", "Example Hardware", 120, ["Hex bolt M8", "Wing nut M8", "Washer 8 mm", "Hinge", "Padlock"]),
    tenant("garden", "Example Garden Supply", 700, ["Clay pot", "Watering can", "Trowel"]),
  ];
  return new Map(tenants.map((each) => [each.id, each]));
}
