openapi: 3.1.0
info:
  title: Inventory
  version: "1"
  description: Stock, reservations and delivery documents of the warehouses of two tenants.
servers:
  - url: http://127.0.0.1:8790/v1
security:
  - oauth: [inventory:read]
tags:
  - { name: Stock, description: Warehouses and what they hold }
  - { name: Reservations, description: Stock set aside for an order }
  - { name: Documents, description: Delivery notes and other files }

paths:
  /warehouses:
    parameters: [$ref: "#/components/parameters/Tenant"]
    get:
      operationId: listWarehouses
      summary: List warehouses
      tags: [Stock]
      responses:
        "200":
          description: Every warehouse of the tenant
          content:
            application/json:
              schema:
                type: object
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      properties: { id: { type: string }, name: { type: string } }

  /stock:
    parameters: [$ref: "#/components/parameters/Tenant"]
    get:
      operationId: listStock
      summary: List stock levels
      tags: [Stock]
      parameters:
        - { name: warehouseId, in: query, description: Only this warehouse, schema: { type: string } }
        - { name: cursor, in: query, description: The nextCursor of the page before, schema: { type: string } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 100, default: 4 } }
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Stock" } }
                  nextCursor: { type: [string, "null"] }

  /warehouses/{warehouseId}/stock/{sku}:
    parameters:
      - $ref: "#/components/parameters/Tenant"
      - { name: warehouseId, in: path, required: true, description: Warehouse, schema: { type: string } }
      - { name: sku, in: path, required: true, description: Product, schema: { type: string } }
    get:
      operationId: getStock
      summary: Get the stock of one product
      tags: [Stock]
      responses:
        "200": { $ref: "#/components/responses/Stock" }
        "404": { $ref: "#/components/responses/Refusal" }
    patch:
      operationId: correctStock
      summary: Correct a stock record
      tags: [Stock]
      security: [oauth: [inventory:write]]
      parameters:
        - {
            name: If-Match,
            in: header,
            description: The ETag that the record must still have,
            schema: { type: string },
          }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                onHand: { type: integer, minimum: 0, description: Units on hand }
                reorderLevel: { type: integer, minimum: 0, description: Reorder level }
      responses:
        "200": { $ref: "#/components/responses/Stock" }
        "409": { $ref: "#/components/responses/Refusal" }
        "412": { $ref: "#/components/responses/Refusal" }

  /reservations:
    parameters: [$ref: "#/components/parameters/Tenant"]
    get:
      operationId: listReservations
      summary: List reservations
      tags: [Reservations]
      parameters:
        - { name: reference, in: query, description: Only those of this order, schema: { type: string } }
      responses:
        "200":
          description: The reservations
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Reservation" } }
    post:
      operationId: reserveStock
      summary: Reserve stock for an order
      tags: [Reservations]
      security: [oauth: [inventory:write]]
      parameters:
        - name: Idempotency-Key
          in: header
          description: A repeat under the same key returns the first reservation
          schema: { type: string }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Reservation" }
      responses:
        "201": { $ref: "#/components/responses/Reservation" }
        "409": { $ref: "#/components/responses/Refusal" }

  /reservations/{id}:
    parameters:
      - $ref: "#/components/parameters/Tenant"
      - { name: id, in: path, required: true, description: Reservation, schema: { type: string } }
    get:
      operationId: getReservation
      summary: Get a reservation
      tags: [Reservations]
      responses:
        "200": { $ref: "#/components/responses/Reservation" }
        "404": { $ref: "#/components/responses/Refusal" }
    delete:
      operationId: cancelReservation
      summary: Cancel a reservation
      tags: [Reservations]
      security: [oauth: [inventory:write]]
      responses:
        "204": { description: Cancelled }
        "404": { $ref: "#/components/responses/Refusal" }

  /documents:
    parameters: [$ref: "#/components/parameters/Tenant"]
    post:
      operationId: uploadDocument
      summary: Upload a document
      tags: [Documents]
      security: [oauth: [inventory:write]]
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file]
              properties:
                file: { type: string, contentMediaType: application/octet-stream, description: Document }
      responses:
        "201":
          description: Stored
          content:
            application/json:
              schema:
                type: object
                properties: { id: { type: string }, name: { type: string }, size: { type: integer } }

  /documents/{id}/content:
    parameters:
      - $ref: "#/components/parameters/Tenant"
      - { name: id, in: path, required: true, description: Document, schema: { type: string, examples: [DOC-1] } }
    get:
      operationId: downloadDocument
      summary: Download a document
      tags: [Documents]
      responses:
        "200":
          description: The file
          content: { application/octet-stream: {} }
        "404": { $ref: "#/components/responses/Refusal" }

components:
  securitySchemes:
    oauth:
      type: oauth2
      flows:
        authorizationCode:
          authorizationUrl: http://127.0.0.1:8790/oauth/authorize
          tokenUrl: http://127.0.0.1:8790/oauth/token
          scopes:
            inventory:read: Read stock, reservations and documents
            inventory:write: Change them
  parameters:
    Tenant: { name: X-Tenant-Id, in: header, required: true, description: Tenant, schema: { type: string } }
  responses:
    Stock:
      description: The stock record
      headers:
        ETag: { schema: { type: string } }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Stock" }
    Reservation:
      description: The reservation
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Reservation" }
    Refusal:
      description: Refused
      content:
        application/json:
          schema: { type: object, properties: { message: { type: string } } }
  schemas:
    Stock:
      type: object
      properties:
        tenantId: { type: string }
        warehouseId: { type: string }
        sku: { type: string }
        name: { type: string }
        onHand: { type: integer }
        reserved: { type: integer }
        available: { type: integer }
        reorderLevel: { type: integer }
        unitCost: { type: number, description: What the tenant paid for one unit; confidential }
    Reservation:
      type: object
      required: [id, warehouseId, sku, quantity, reference]
      properties:
        id: { type: string, readOnly: true, description: Reservation }
        warehouseId: { type: string, description: Warehouse, examples: [WH-EAST] }
        sku: { type: string, description: Product, examples: [SKU-100] }
        quantity: { type: integer, minimum: 1, description: Units to reserve }
        reference: { type: string, minLength: 1, maxLength: 64, description: Order number }
        note: { type: string, maxLength: 500, description: Note for the warehouse }
