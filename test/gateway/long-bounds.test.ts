import { expect, test } from "vitest";
import { integer, list, object, operation, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer();
const [LOWEST, HIGHEST] = ["-9223372036854775808", "9223372036854775807"].map(JSON.rawJSON);
const long = { ...integer, minimum: LOWEST, maximum: HIGHEST };
const body = object({ id: long, memo: { ...string, maxLength: HIGHEST }, ids: { ...list(long), maxItems: HIGHEST } }, [
  "id",
  "memo",
  "ids",
]);
const parameters = [query("offset", long), query("limit", { ...long, default: HIGHEST })];
const paths = { "/rows": { get: operation({ parameters, reply: list(integer) }), post: operation({ body }) } };
const gateway = await serve({
  config: {
    services: { api: { spec: "api.json", writes: "allow" } },
    servers: { default: {}, each: { tools: "operations" } },
  },
  files: { "api.json": openApi(upstream.origin, paths) },
});
const client = await gateway.client();

test("bounds of 64 bits are described, listed and held to the last digit", async () => {
  const { example } = (await client.call("describe", { method: "POST", path: "/rows" })).data;
  const post = (id) => client.call("api_post", { ...example, body: { ...example.body, id } });
  expect((await post("9223372036854775807")).outcome).toBe("ok");
  expect((await post("9223372036854775808")).error.issues).toMatchObject([{ code: "maximum" }]);
  expect(await (await gateway.client({ server: "each" })).tools()).toHaveLength(3);
});
