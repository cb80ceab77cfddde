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
