// The scripts that `npm start` runs, as an agent would write them. The README quotes the first.

export const STOCK_SCRIPT = `const available = {};
for (const { id, label } of await api.tenants()) {
  const stock = await api.all("/stock", { tenant: id });
  available[label] = stock.reduce((sum, item) => sum + item.available, 0);
}
return available;`;

export const RESERVE_SCRIPT = `for (const { id: tenant } of await api.tenants()) {
  const stock = await api.all("/stock", { tenant, query: { warehouseId: "WH-EAST" } });
  for (const { warehouseId, sku, available } of stock) {
    const body = { warehouseId, sku, quantity: Math.floor(available / 10), reference: "SPRING-FAIR" };
    await api.post("/reservations", { tenant, body });
  }
}`;
