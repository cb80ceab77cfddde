import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { operation } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { project, upstreamServer } from "../support/suite.ts";

const host = await upstreamServer();
const read = ({ folder }, file) => readFileSync(join(folder, file), "utf8");
const secured = (scheme) =>
  openApi(
    "https://api.example.com/v1",
    { "/items": { get: operation() } },
    { info: { title: "Shop API v2" }, security: [{ main: [] }], components: { securitySchemes: { main: scheme } } },
  );
const flow = { authorizationUrl: "/authorize", tokenUrl: "https://id.example.com/token", scopes: { read: "" } };

test.each([
  [{ type: "apiKey", in: "query", name: "key" }, { type: "apiKey", in: "query", name: "key" }, "SHOP_API_KEY"],
  [{ type: "http", scheme: "Bearer" }, { type: "bearer" }, "SHOP_TOKEN"],
  [{ type: "http", scheme: "basic" }, { type: "basic" }, "SHOP_PASSWORD"],
  [{ type: "oauth2", flows: { clientCredentials: flow } }, { type: "clientCredentials" }, "SHOP_CLIENT_SECRET"],
  [
    { type: "oauth2", flows: { authorizationCode: flow } },
    { type: "oauth2", authorizeUrl: "https://api.example.com/authorize", scopes: ["read"] },
    "https://YOUR-WORKER/callback",
  ],
])("%j becomes a credential in a project that builds", async (scheme, credential, printed) => {
  const empty = project();
  host.answer = () => ({ body: secured(scheme) });
  expect((await empty.monban(["init", `${host.origin}/openapi.json`])).stdout).toContain(printed);
  expect(parse(read(empty, "monban.yaml"))).toMatchObject({
    credentials: { shop: credential },
    services: { shop: { credential: "shop", writes: "approve" } },
    servers: { default: { tools: "operations" } },
  });
  expect(await empty.monban(["build"])).toMatchObject({ code: 0, stderr: expect.not.stringContaining("warning") });
});

test("a header is preferred to a key in the URL, with the prefix that the document describes", async () => {
  const securitySchemes = {
    inUrl: { type: "apiKey", in: "query", name: "token" },
    old: { type: "apiKey", in: "header", name: "X-Key", description: "Deprecated." },
    sudo: { type: "apiKey", in: "header", name: "Sudo" },
    basic: { type: "http", scheme: "basic" },
    header: { type: "apiKey", in: "header", name: "Authorization", description: 'Must be prefixed with "token".' },
  };
  const security = Object.keys(securitySchemes).map((name) => ({ [name]: [] }));
  const shop = project({ "api.json": { ...secured(), security, components: { securitySchemes } } });
  await shop.monban(["init", "api.json", "--base-url", "http://shop.internal:8080/v1", "--allow-http"]);
  expect(parse(read(shop, "monban.yaml"))).toMatchObject({
    allowHttp: ["http://shop.internal:8080"],
    credentials: { shop: { in: "header", name: "Authorization", prefix: "token " } },
  });
});

test("no next step could fetch the registry's package of the same name", async () => {
  const parent = project({ "my gateway/package.json": { dependencies: { monban: "^1.0.0" } } });
  const { stdout } = await parent.monban(["init", "kokkai", "--dir", "my gateway"]);
  expect(stdout).toMatch(/cd '.*my gateway'\n +npm install '?monban@file:.*\n +npx --no monban doctor/);
  expect(stdout + read(parent, "my gateway/wrangler.toml")).not.toContain("npx monban");
});

test("presets are named, with their secrets", async () => {
  const empty = project();
  expect((await empty.monban(["init", "estat,kokkai"])).stdout).toContain("secret put ESTAT_APP_ID");
  expect(parse(read(empty, "monban.yaml"))).toEqual({ extends: ["estat", "kokkai"] });
  expect(readdirSync(empty.folder).sort()).toEqual([".gitignore", "monban.yaml", "package.json", "wrangler.toml"]);
});

test("nothing is overwritten", async () => {
  const used = project({ "package.json": "{}", ".gitignore": "node_modules\n" });
  expect((await used.monban(["init", "kokkai"])).stdout).toMatch(/package.json was kept[\s\S]*add .*\.dev\.vars/);
  expect((await used.monban(["init", "estat"])).code).toBe(1);
  expect([read(used, "package.json"), parse(read(used, "monban.yaml"))]).toEqual(["{}", { extends: ["kokkai"] }]);
});

test.each([
  [["init"], "Give an OpenAPI URL or file"],
  [["init", "nothing.yaml"], "is no URL, file or preset"],
  [["init", "api.json", "--base-url", "http://api.example.com"], "https address"],
  [["init", "api.json", "--auth", "other"], "one of: main, none"],
])("%j is wrong usage, and writes nothing", async (args, message) => {
  const folder = project({ "api.json": secured({ type: "http", scheme: "bearer" }) });
  expect(await folder.monban(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(readdirSync(folder.folder)).toEqual(["api.json"]);
});
