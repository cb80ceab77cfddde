// Documents that say little of their paging: a part must still not pass for the whole.
import { expect, test } from "vitest";
import { integer, list, object, operation, parameter, query } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer();
const rows = [{ id: 0 }, { id: 1 }];
const counted = object({ items: list(object({ id: integer })), total: integer });
const paths = {
  "/undescribed": { get: operation() },
  "/limited": { get: operation({ parameters: [query("limit", integer)] }) },
  "/offset": { get: operation({ parameters: [query("offset", integer)], reply: object({ total: integer }) }) },
  "/from-zero": {
    get: operation({
      parameters: [query("page", { ...integer, minimum: 0 }), parameter("cookie", "region")],
      reply: counted,
    }),
  },
};
const gateway = await serve({
  config: { services: { api: { spec: "api.json", retries: 0 } }, limits: { resultBytes: 2000 } },
  files: { "api.json": openApi(upstream.origin, paths) },
});
const client = await gateway.client();

test.each([
  ["/undescribed", { body: { items: rows, has_more: true } }, "partial"],
  ["/undescribed", { body: { items: rows, nextPageToken: "a" } }, "partial"],
  ["/undescribed", { body: { items: rows, has_more: false, next_cursor: "" } }, "ok"],
  ["/undescribed", { status: 206, headers: { "content-range": "0-1/500" }, body: rows }, "partial"],
  ["/undescribed", { status: 206, headers: { "content-range": "0-1/2" }, body: rows }, "ok"],
  ["/limited", { body: rows }, "partial"],
  ["/limited", { body: rows.slice(1) }, "ok"],
  ["/offset", { body: { users: rows, facets: [], total: 500 } }, "partial"],
  ["/offset", { body: { users: rows, facets: ["a"], total: 500 } }, "partial"],
  ["/offset", { body: { users: rows, facets: ["a"], total: 2 } }, "ok"],
  ["/offset", { body: { data: { items: rows }, total: 500 } }, "partial"],
])("%s answering %j is %s", async (path, reply, outcome) => {
  upstream.answer = () => reply;
  expect((await client.call("api_get", { path, query: path === "/limited" ? { limit: 2 } : {} })).outcome).toBe(
    outcome,
  );
});

const pageOf = ({ url }, text = "") => ({
  body: { items: [{ id: Number(url.searchParams.get("page")), text }], total: 3 },
});

test("pages that count from zero all come, and next keeps a cookie", async () => {
  upstream.answer = (request) => pageOf(request);
  const { data, next } = await client.call("api_get", { path: "/from-zero", headers: { region: "east" }, pages: 2 });
  const rest = await client.call("api_get", next);
  expect([...data.items, ...rest.data.items].map(({ id }) => id)).toEqual([0, 1, 2]);
  expect(upstream.requests.at(-1).headers.cookie).toBe("region=east");
});

test("a page that fails inside a cut reply is the upstream's failure, and no change of data", async () => {
  upstream.answer = (request) => pageOf(request, "x".repeat(900));
  const { next } = await client.call("api_get", { path: "/from-zero", pages: 3 });
  upstream.answer = (request) => (request.url.search ? { status: 503 } : pageOf(request, "x".repeat(900)));
  expect((await client.call("api_get", next)).error.type).toBe("upstream_failure");
});
