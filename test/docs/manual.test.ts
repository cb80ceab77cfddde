import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { compile } from "../../src/compile/compile.ts";
import { loadConfig } from "../../src/compile/config/load.ts";
import { integer, object, operation, query, string } from "../support/document.ts";
import { openApi, ROOT } from "../support/project.ts";
import { project } from "../support/suite.ts";

const pages = globSync(["README*.md", "docs/**/*.md"], { cwd: ROOT }).map((file) => ({
  file,
  text: readFileSync(join(ROOT, file), "utf8"),
}));

const order = (operationId, more) => operation({ operationId, tags: ["Orders"], ...more });
const filters = "limit offset status format debug q from to customer number company_id".split(" ");
const body = object({ company_id: integer, sku: string, reference: string, amount: integer, scan: string });
const AUTH = "https://auth.example.com";
const SHOP = {
  "base.yaml": { services: { shop: { spec: "shop.yaml" } } },
  "shop.yaml": openApi("https://shop.example.com", {
    "/orders": {
      get: order("listOrders", { parameters: filters.map((name) => query(name)) }),
      post: order("createOrder", { body }),
    },
    "/orders/{id}": { get: order("getOrder"), put: order("updateOrder", { body }), delete: order("deleteOrder") },
    "/orders/search": { post: order("searchOrders") },
    "/stock/{sku}": { get: operation({ operationId: "getStock", parameters: [query("warehouse")] }) },
    "/companies": { get: operation({ operationId: "listCompanies" }) },
    "/admin/keys": { get: operation() },
  }),
  "shop.overlay.yaml": { overlay: "1.0.0", actions: [] },
  "monban.lock": {
    version: 2,
    documents: {},
    mcpServers: {
      crm: {
        url: "https://crm.example.com/mcp",
        authorization: {
          issuer: AUTH,
          resource: "https://crm.example.com/mcp",
          authorizeUrl: `${AUTH}/authorize`,
          tokenUrl: `${AUTH}/token`,
          registerUrl: `${AUTH}/register`,
        },
        protocolVersion: "2026-07-28",
        alsoOffers: [],
        tools: ["find_contact", "add_note", "wipe"].map((name) => ({ name, inputSchema: object({ text: string }) })),
      },
    },
  },
  "sales.js": /^```js\n([\s\S]*?)^```/m.exec(readFileSync(join(ROOT, "docs/saved-scripts.md"), "utf8"))[1],
  "reorder.md": "Start with GET /orders.",
};

const examples = pages.flatMap(({ file, text }) =>
  Array.from(text.matchAll(/^```yaml\n([\s\S]*?)^```/gm), ([, yaml], at) => [`${file}, example ${at + 1}`, yaml]),
);

test.each(examples)("%s is a valid configuration", async (_, yaml) => {
  // The example's document stands in for one that would be downloaded.
  const given = parse(yaml.replace(/spec: https:\S+/g, "spec: shop.yaml"));
  const { configFile } = project({ ...SHOP, "monban.yaml": { extends: ["./base.yaml"], ...given } });
  const { services } = loadConfig(configFile).config;
  // A preset that downloads its vendor's document can only be read.
  if (Object.values(services).some(({ spec }) => spec?.startsWith("https:"))) {
    const presets = given.extends.map((name) =>
      parse(readFileSync(join(ROOT, "schemas", name, "monban.yaml"), "utf8")),
    );
    const offered = presets.flatMap((preset) => Object.keys(preset.services));
    const switchedOff = (name) => given.services?.[name] === false;
    expect(Object.keys(services)).toEqual(offered.filter((name) => !switchedOff(name)));
  } else expect((await compile(configFile)).warnings).toEqual([]);
});
