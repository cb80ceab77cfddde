import { expect, test } from "vitest";
import { object, operation, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const METHODS = ["post", "put", "patch", "delete"];
const upstream = await upstreamServer();
const everyMethod = (given) => Object.fromEntries(METHODS.map((method) => [method, operation(given)]));
const paths = {
  "/bare": { get: operation(), ...everyMethod() },
  "/json": everyMethod({ body: object({ memo: string }) }),
  "/text": everyMethod({ body: string, bodyType: "text/plain" }),
};
const api = { spec: "api.json", writes: "allow" };
const gateway = await serve({
  config: { services: { api, picky: { ...api, emptyBody: "none" } } },
  files: { "api.json": openApi(upstream.origin, paths) },
});
const client = await gateway.client();

const BODIES = { "/bare": undefined, "/json": { memo: "rent" }, "/text": "" };
test.each(METHODS.flatMap((method) => Object.keys(BODIES).map((path) => [method, path])))(
  "%s %s arrives once where a reused connection is reset",
  async (method, path) => {
    await Promise.all([1, 2, 3].map(() => client.call("api_get", { service: "api", path: "/bare" })));
    upstream.requests.length = 0;
    upstream.answer = (_, response) => void response.destroy();
    const { error } = await client.call(`api_${method}`, { service: "api", path, body: BODIES[path] });
    expect([error.type, upstream.requests.length]).toEqual(["outcome_unknown", 1]);
  },
);

test("emptyBody: none sends a DELETE with no body at all", async () => {
  for (const service of ["api", "picky"]) await client.call("api_delete", { service, path: "/bare" });
  expect(upstream.requests.map(({ headers, text }) => [headers["transfer-encoding"], text])).toEqual([
    ["chunked", ""],
    [undefined, ""],
  ]);
});

const refuseChunked = (status, otherwise) => (request, response) =>
  request.headers["transfer-encoding"] ? { status, body: {} } : otherwise(request, response);

test.each([411, 415, 501].flatMap((status) => ["put", "delete"].map((method) => [method, status])))(
  "an empty %s reaches an upstream that answers %i to a chunked body",
  async (method, status) => {
    upstream.answer = refuseChunked(status, () => ({ body: { done: true } }));
    const { data } = await client.call(`api_${method}`, { service: "api", path: "/bare" });
    expect([data, upstream.requests.map(({ text }) => text)]).toEqual([{ done: true }, ["", "{}"]]);
  },
);

test("after such a refusal, a DELETE still arrives once where the connection is reset", async () => {
  await Promise.all([1, 2, 3].map(() => client.call("api_get", { service: "api", path: "/bare" })));
  upstream.requests.length = 0;
  upstream.answer = refuseChunked(415, (_, response) => void response.destroy());
  const { error } = await client.call("api_delete", { service: "api", path: "/bare" });
  expect([error.type, upstream.requests.map(({ text }) => text)]).toEqual(["outcome_unknown", ["", "{}"]]);
});

test("empty text is never replaced with an empty object", async () => {
  upstream.answer = refuseChunked(411, () => ({ body: {} }));
  const { error } = await client.call("api_put", { service: "api", path: "/text", body: "" });
  expect([error.advice, upstream.requests.length]).toEqual([expect.stringContaining("emptyBody: none"), 1]);
});
