import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { list, object, operation, string } from "../support/document.ts";
import { decide, ownerBrowser, textOf } from "../support/people.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const record = () => ({ body: { id: 1, memo: "rent" } });
const upstream = await upstreamServer(record);
const paths = {
  "/deals/{id}": {
    get: operation(),
    put: operation({ body: object({ memo: string }) }),
    patch: operation({ body: list(object({ op: string })), bodyType: "application/json-patch+json" }),
    delete: operation({ body: object({ reason: string }) }),
  },
};
const gateway = await serve({
  config: { services: { api: { spec: "api.json" } }, servers: { default: {}, second: {} } },
  files: { "api.json": openApi(upstream.origin, paths) },
});
const [client, owner] = [await gateway.client(), await ownerBrowser(gateway)];
const put = (memo, caller = client) => caller.call("api_put", { path: "/deals/1", body: { memo } });

async function approved(memo) {
  const draft = await put(memo);
  await decide(owner, draft);
  return () => client.call("commit", { id: draft.error.approval.id });
}

test.each([
  ["api_patch", [{ op: "remove" }]],
  ["api_delete", { reason: "twice" }],
])("a page does not say that nothing differs where %s cannot be compared", async (tool, body) => {
  const page = textOf(await owner.open((await client.call(tool, { path: "/deals/1", body })).error.approval.url));
  expect([/memo rent .*cannot be compared/.test(page), page.includes("Nothing differs")]).toEqual([true, false]);
});

test("a credential that is refused at commit leaves the draft approved, and its duplicate on another server is warned of", async () => {
  const commit = await approved("refused once");
  upstream.answer = () => ({ status: 401 });
  expect((await commit()).error.type).toBe("upstream_auth");
  upstream.answer = record;
  expect((await commit()).outcome).toBe("ok");
  const duplicate = await put("refused once", await gateway.client({ server: "second" }));
  expect(duplicate.warnings).toEqual([expect.stringContaining("An identical write")]);
});

test("a slow send is in progress for as long as it lasts", async () => {
  const [commit, answer] = [await approved("slow"), Promise.withResolvers()];
  upstream.answer = ({ method }) => (method === "PUT" ? answer.promise : record());
  const first = commit();
  // Longer than the runtime keeps an idle Durable Object.
  await sleep(13_000);
  expect((await commit()).error.type).toBe("in_progress");
  answer.resolve(record());
  expect((await first).outcome).toBe("ok");
});
