import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { operation, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { project, upstreamServer } from "../support/suite.ts";

const askedAbout = ({ text }) => JSON.parse(JSON.parse(text).messages[0].content).operation;

function suggest(request) {
  const suggestion = {
    summary: `Model's words for ${askedAbout(request)}`,
    description: "It returns what was asked for.",
    keywords: ["zebra"],
    examples: [{ place: "query.code", value: "AB-1" }],
  };
  const content = [{ type: "text", text: JSON.stringify(suggestion) }];
  return { body: { id: "msg_1", type: "message", role: "assistant", content, stop_reason: "end_turn", usage: {} } };
}

const model = await upstreamServer(suggest);
const good = operation({ summary: "List the orders", description: "Every order of the shop, newest first." });
const documentWith = (name) =>
  openApi("https://api.example.com", {
    "/good": { get: good },
    "/bare": { get: operation({ parameters: [query("code", string, { required: true })] }) },
    "/it's": { get: operation({ parameters: [query(name)] }) },
  });
const config = (more) => ({ services: { shop: { spec: "api.json", ...more } } });
const shop = project({ "monban.yaml": config(), "api.json": documentWith("a") });
const monban = (...args) => shop.monban(args, { ANTHROPIC_BASE_URL: model.origin, ANTHROPIC_API_KEY: "a-key" });
const enrich = (...args) => monban("enrich", ...args);

test("it estimates the cost, and sends nothing unasked", async () => {
  expect((await enrich()).stdout).toMatch(/^2 operations .* about \$0\.01.*\nNothing was sent/);
  expect(model.requests).toEqual([]);
});

test("it resumes after a failure, and asks again only about what changed", async () => {
  model.answer = (request) => (askedAbout(request) === "GET /bare" ? suggest(request) : { status: 400, body: {} });
  expect(await enrich("--yes")).toMatchObject({ code: 1, stderr: expect.stringContaining("Run this again") });
  model.answer = suggest;
  expect((await enrich("--yes")).stderr).toContain("1/1 GET /it's");

  shop.write({ "monban.yaml": config({ overlays: ["./shop.enriched.yaml"] }) });
  expect((await enrich("--yes")).stdout).toContain("nothing to ask");
  shop.write({ "api.json": documentWith("b") });
  await enrich("--yes");
  expect(model.requests.map(askedAbout).slice(2)).toEqual(["GET /it's", "GET /it's"]);
  expect(readFileSync(join(shop.folder, "shop.enriched.yaml"), "utf8").match(/target:/g)).toHaveLength(2);
});

test("its overlay reaches search and describe, and the build calls no model", async () => {
  const call = async (tool, args) => JSON.parse((await monban("call", tool, JSON.stringify(args))).stdout).data;
  expect((await call("search", { query: "zebra" })).map(({ summary }) => summary).sort()).toEqual([
    "Model's words for GET /bare",
    "Model's words for GET /it's",
  ]);
  expect((await call("describe", { method: "GET", path: "/bare" })).example.query).toEqual({ code: "AB-1" });
  expect(model.requests).toEqual([]);
});
