# yaml-language-server: $schema=../../schemas/monban.schema.json
signIn:
  allow: ["inventory:*"]

credentials:
  inventory:
    type: oauth2
    label: Inventory demo
    issuer: http://127.0.0.1:8790
    clientId: { env: INVENTORY_CLIENT_ID }
    clientSecret: { env: INVENTORY_CLIENT_SECRET }
    scopes: [openid, email, "inventory:read", "inventory:write"]
    identity:
      - claims: { tenant: tenant }

tenants:
  inventory:
    header: X-Tenant-Id
    claim: tenant
    labels: { hardware: Example Hardware, garden: Example Garden Supply }
    reply: "[tenantId, items[].tenantId]"

services:
  inventory:
    spec: ./openapi.yaml
    credential: inventory
    tenancy: inventory
    drop: ["**.unitCost"]
    names:
      sku: { list: listStock, id: sku }
    operations:
      reserveStock:
        audit: [body.sku, body.quantity]
        approval:
          precondition: { operation: getStock, value: available, label: Units available }
          replayWithin: 24h
          settle:
            operation: listReservations
            bind: { query.reference: body.reference }
            found: "items[?sku == $body.sku && warehouseId == $body.warehouseId && quantity == $body.quantity]"

narrowTools:
  get_stock_summary:
    title: Stock summary
    description: How many units of one product a warehouse has on hand, reserved and available.
    service: inventory
    operation: getStock
    arguments:
      sku: { type: string, pattern: "^SKU-[0-9]+$" }
      warehouseId: { type: string, pattern: "^WH-[A-Z]+$" }
    output: [sku, name, warehouseId, onHand, reserved, available]
    check: sku == $arguments.sku && warehouseId == $arguments.warehouseId

roles:
  manager:
    members: ["group:managers"]
    services: [inventory]
  east-clerk:
    members: ["group:east-clerks"]
    tools: [get_stock_summary]
    effects: [read]
    arguments:
      warehouseId: [WH-EAST]

servers:
  default: {}
  stock:
    narrowTools: [get_stock_summary]
    readOnly: true
    instructions: Answers how much of a product is in stock.
