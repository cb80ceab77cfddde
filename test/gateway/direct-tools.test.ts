import { expect, test } from "vitest";
import { answerToolUses } from "../../src/client/direct-tools.ts";
import { operation } from "../support/document.ts";
import { eventually } from "../support/eventually.ts";
import { auditRecords } from "../support/people.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer(({ url }) =>
  url.pathname === "/logo" ? { headers: { "content-type": "image/png" }, body: "png" } : { body: { ok: true } },
);
const gateway = await serve({
  config: { services: { api: { spec: "api.json", writes: "allow" } } },
  files: { "api.json": openApi(upstream.origin, { "/items": { post: operation() }, "/logo": { get: operation() } }) },
});
const connection = { url: gateway.url(), token: await gateway.token() };
const use = (id, name, path) => ({ type: "tool_use", id, name, input: { path } });

test("every tool_use is answered in order and recorded, and the assistant's content stays whole", async () => {
  const thinking = { type: "thinking", thinking: "First the logo.", signature: "signed" };
  const content = [thinking, use("toolu_1", "api_get", "/logo"), use("toolu_2", "other", "/")];
  const { calledTools, messages } = await answerToolUses(connection, { content, stop_reason: "tool_use" });
  expect([calledTools, messages[0]]).toEqual([true, { role: "assistant", content }]);
  expect(messages[1].content).toMatchObject([
    { tool_use_id: "toolu_1", is_error: false, content: [{ type: "text" }, { source: { data: btoa("png") } }] },
    { tool_use_id: "toolu_2", is_error: true },
  ]);
  const recorded = async () => (await auditRecords(gateway, { event: "tool_call" })).map(({ toolUseId }) => toolUseId);
  await eventually(async () => expect((await recorded()).sort()).toEqual(["toolu_1", "toolu_2"]));
});

test("a message without a tool_use says so", async () => {
  const content = [{ type: "text", text: "Done." }];
  expect(await answerToolUses(connection, { content })).toEqual({
    calledTools: false,
    messages: [{ role: "assistant", content }],
  });
});

test("a call that the message ended inside is not sent", async () => {
  const cut = { content: [use("toolu_3", "api_post", "/items")], stop_reason: "max_tokens" };
  expect([(await answerToolUses(connection, cut)).messages[1].content[0].is_error, upstream.requests]).toEqual([
    true,
    [],
  ]);
});
