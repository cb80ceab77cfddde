import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { integer, list, operation, parameter, query, string } from "../support/document.ts";
import { swapped } from "../support/presets.ts";
import { expectPrinted } from "../support/printed.ts";
import { openApi, ROOT } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const PRESETS = ["egov", "estat", "houjin", "edinet", "kokkai"];
const KEYS = { ESTAT_APP_ID: "estat-key", HOUJIN_APP_ID: "houjin-key", EDINET_API_KEY: "edinet-key" };

const flag = { type: "boolean" };
const taking = (...parameters) => ({ get: operation({ parameters: [...parameters, query("response_format")] }) });
const paged = [query("limit", integer), query("offset", integer)];
const LAW_API = openApi("https://laws.e-gov.go.jp/api/2", {
  "/laws": taking(
    query("law_title"),
    query("law_type", list(string), { explode: false }),
    query("omit_current_revision_info", flag),
    ...paged,
  ),
  "/keyword": taking(query("keyword"), ...paged),
  "/law_data/{law_id_or_num_or_revision_id}": taking(
    parameter("path", "law_id_or_num_or_revision_id"),
    query("elm"),
    query("asof"),
    query("omit_amendment_suppl_provision", flag),
  ),
});

const upstream = await upstreamServer(() => ({ body: LAW_API }));
const services = Object.fromEntries(PRESETS.map((name) => [name, { pace: false, cache: false, retries: 0 }]));
const gateway = await serve({
  config: { extends: PRESETS, origins: swapped(PRESETS, upstream), services },
  secrets: KEYS,
});
const client = await gateway.client();

async function call(tool, args, reply) {
  upstream.answer = () => reply;
  const result = await client.call(tool, args);
  for (const key of Object.values(KEYS)) expect(result.text + gateway.output()).not.toContain(key);
  return result;
}
const sent = () => Object.fromEntries(upstream.requests.at(-1).url.searchParams);

const law = (id, title) => ({ law_info: { law_id: id }, revision_info: { law_title: title, repeal_status: "None" } });
const node = (tag, children, attr = {}) => ({ tag, attr, children });
const stats = (STATUS, rest) => ({ body: { GET_STATS_LIST: { RESULT: { STATUS }, ...rest } } });
const register = (count, pages, rows = "") => ({
  headers: { "content-type": "application/xml" },
  body: `<corporations><lastUpdateDate>2026-04-01</lastUpdateDate><count>${count}</count><divideSize>${pages}</divideSize>${rows}</corporations>`,
});
const COMPANY = "<corporation><name>見本商事</name><postCode>0600001</postCode><closeDate/></corporation>";
const filings = (results) => ({ body: { metadata: { status: "200", processDateTime: "2026-04-01 00:02" }, results } });
const ASKED = {
  egov: { path: "/keyword", query: { keyword: "見本" } },
  estat: { path: "/json/getStatsList", query: { searchWord: "見本" } },
  houjin: { path: "/name", query: { name: "見本" } },
  edinet: { path: "/documents.json", query: { date: "2026-04-01" } },
  kokkai: { path: "/speech", query: { any: "見本" } },
};

test.each([
  ["egov", "empty", { status: 404, body: { code: "404001" } }],
  ["egov", "upstream_failure", { status: 500, body: { code: "500001" } }],
  ["egov", "partial", { body: { next_offset: 20, items: [law("1", "見本法")] } }],
  ["estat", "empty", stats(1)],
  ["estat", "upstream_auth", stats(100)],
  ["estat", "upstream_failure", stats(200)],
  [
    "estat",
    "partial",
    stats(0, { DATALIST_INF: { NUMBER: 2, RESULT_INF: { NEXT_KEY: 2 }, TABLE_INF: { "@id": "1" } } }),
  ],
  ["houjin", "empty", register(0, 1)],
  ["houjin", "upstream_auth", { status: 404, headers: { "content-type": "text/html" }, body: "<p>id=houjin-key</p>" }],
  ["houjin", "rate_limited", { status: 403, body: "" }],
  ["houjin", "upstream_failure", { status: 500, body: "" }],
  ["houjin", "partial", register(2001, 2, COMPANY)],
  ["edinet", "empty", filings([])],
  ["edinet", "upstream_auth", { body: { StatusCode: 401, message: "edinet-key is not valid" } }],
  ["edinet", "upstream_failure", { body: { metadata: { status: "500" } } }],
  ["edinet", "partial", filings(Array.from({ length: 900 }, (_, at) => ({ docID: at, filerName: "見本".repeat(20) })))],
  ["kokkai", "empty", { body: { numberOfRecords: 0 } }],
  ["kokkai", "rate_limited", { body: { message: "(19001)" } }],
  ["kokkai", "upstream_failure", { body: {} }],
  [
    "kokkai",
    "partial",
    { body: { numberOfRecords: 2, nextRecordPosition: 2, speechRecord: [{ date: "2026-04-01" }] } },
  ],
])("%s can answer %s", async (service, expected, reply) => {
  const { outcome, error, source, next } = await call("api_get", { service, ...ASKED[service] }, reply);
  expect([error?.type ?? outcome, next !== undefined]).toEqual([expected, expected === "partial"]);
  if (!error) expect(Object.keys(source)).toEqual(expect.arrayContaining(["attribution", "link", "retrievedAt"]));
});

test("no write is offered", async () => {
  const hints = (await client.tools()).map(({ annotations }) => annotations.readOnlyHint);
  expect(new Set(hints)).toEqual(new Set([true]));
});

test.each([
  ["get_corporation", { number: "8000012050002" }],
  ["get_article", { lawId: "見本法", article: "1" }],
  ["search_speeches", {}],
  ["api_get", { service: "edinet", path: "/documents/x", query: { type: 2 } }],
  ["api_get", { service: "houjin", path: "/diff", query: { from: "2026-01-01", to: "2026-04-01" } }],
])("%s refuses %j unsent", async (tool, args) => {
  expect([(await call(tool, args)).error.type, upstream.requests]).toEqual(["schema_validation", []]);
});

describe("laws", () => {
  const sentence = node("Sentence", ["これを", node("Ruby", ["斟", node("Rt", ["しん"])]), "酌する。"]);
  const article = node("Article", [
    node("ArticleTitle", ["第三十条の二"]),
    node("Paragraph", [node("ParagraphNum", []), node("ParagraphSentence", [sentence])], { Num: "1" }),
  ]);
  const lawId = "501AC0000000001";
  const reply = { body: { ...law(lawId, "見本法"), law_full_text: article } };

  test.each([
    ["32", "32"],
    ["第三十条の二", "30_2"],
    ["第百二十一条の四の二", "121_4_2"],
    ["３０の２", "30_2"],
  ])("the article %s is plain text without readings", async (written, number) => {
    const { data, source } = await call("get_article", { lawId, article: written }, reply);
    expect([sent().elm, source.link]).toEqual([
      `MainProvision-Article_${number}`,
      `https://laws.e-gov.go.jp/law/${lawId}`,
    ]);
    expect(data.paragraphs).toEqual([{ number: "1", text: "これを斟酌する。" }]);
  });

  test("a whole law is plain text", async () => {
    expect((await call("get_law", { lawId }, reply)).data.text).toBe("第三十条の二\nこれを斟酌する。");
  });

  test("searches give every candidate, the closest title first", async () => {
    const found = { body: { total_count: 2, laws: [law("2", "見本法施行令"), law("1", "見本法")] } };
    const { data } = await call("search_laws", { keyword: "見本", category: "orders" }, found);
    expect([data.map(({ title }) => title), sent().law_type]).toEqual([
      ["見本法", "見本法施行令"],
      "CabinetOrder,ImperialOrder",
    ]);
    expect((await call("find_related_laws", { lawName: "見本法施行令" }, found)).data).toHaveLength(2);
    expect(sent().law_title).toBe("見本法");
  });
});

describe("statistics", () => {
  const CLASS_INF = { CLASS_OBJ: { "@id": "area", "@name": "地域", CLASS: { "@code": "01000", "@name": "北海道" } } };
  const reply = (name, rest) => ({ body: { [name]: { RESULT: { STATUS: 0 }, ...rest } } });
  const STATISTICAL_DATA = {
    TABLE_INF: { TITLE: "見本", UPDATED_DATE: "2026-04-01" },
    CLASS_INF,
    DATA_INF: { NOTE: { "@char": "X", $: "秘匿" }, VALUE: [{ "@area": "01000", "@unit": "人", $: "X" }] },
  };
  const values = reply("GET_STATS_DATA", { STATISTICAL_DATA });
  const table = { statsDataId: "0000000001" };

  test("values come with their labels and the data's own time", async () => {
    expect(await call("get_statistics", table, values)).toMatchObject({
      data: { notes: { X: "秘匿" }, values: [{ 地域: "北海道", unit: "人", value: "X" }] },
      source: { asOf: { updated: "2026-04-01" } },
    });
    const { data } = await call(
      "get_statistics_dimensions",
      table,
      reply("GET_META_INFO", { METADATA_INF: { CLASS_INF } }),
    );
    expect(data).toEqual([{ id: "area", name: "地域", codes: { "01000": "北海道" } }]);
  });

  test("a search gives candidates, also a single one", async () => {
    const { data } = await call(
      "search_statistics",
      { searchWord: "見本" },
      stats(0, { DATALIST_INF: { TABLE_INF: { "@id": "01" } } }),
    );
    expect(data).toMatchObject([{ statsDataId: "01" }]);
  });

  test("the limit is clamped", async () => {
    const args = { service: "estat", path: "/json/getStatsData", query: { ...table, limit: 100_000 } };
    expect((await call("api_get", args, values)).warnings).toEqual([expect.stringContaining("lowered")]);
    expect(sent()).toMatchObject({ limit: "1000", appId: "estat-key" });
  });
});

test("a corporation is searched in full width, and keeps its zeros", async () => {
  expect((await call("search_corporations", { name: "ABC" }, register(1, 1, COMPANY))).data).toHaveLength(1);
  expect(sent()).toMatchObject({ name: "ＡＢＣ", type: "12" });
  expect((await call("get_corporation", { number: "7000012050002" }, register(1, 1, COMPANY))).data).toEqual([
    { name: "見本商事", postCode: "0600001" },
  ]);
});

test("a day of filings is filtered by company or type, and a recipe leads to the register", async () => {
  const day = filings([
    { docID: "S1000001", filerName: "ＡＢＣ見本株式会社", docTypeCode: "120" },
    { docID: "S1000002", filerName: null, docTypeCode: "180" },
  ]);
  const ids = async (filter) =>
    (await call("list_filings", { date: "2026-04-01", ...filter }, day)).data.map(({ docID }) => docID);
  expect([await ids({ company: "abc" }), await ids({ docTypeCode: "180" })]).toEqual([["S1000001"], ["S1000002"]]);
  expect((await call("describe", { recipe: "edinet-to-register" })).data.text).toContain("JCN");
});

test("a search of speeches gives their openings, and an id the whole text", async () => {
  const [speechID, speech] = ["100000000X00120260401_001", "見本".repeat(200)];
  const reply = { body: { numberOfRecords: 1, speechRecord: [{ speechID, speech, date: "2026-04-01" }] } };
  expect((await call("search_speeches", { any: "見本" }, reply)).data[0].opening).toHaveLength(150);
  expect((await call("get_speech", { speechID }, reply)).data.text).toBe(speech);
});

describe("the manual", () => {
  const article = node("Article", [
    node("ArticleCaption", ["（労働時間）"]),
    node("ArticleTitle", ["第三十二条"]),
    ...["1", "2"].map((Num) => node("Paragraph", ["使用者は、労働者に、見本"], { Num })),
  ]);
  const table = { "@id": "01", STATISTICS_NAME: "見本調査", TITLE: "人口", GOV_ORG: { $: "見本省" } };
  const agency = "<corporateNumber>7000012050002</corporateNumber><name>国税庁</name><postCode>1000013</postCode>";
  const filing = { docID: "S1000001", filerName: "見本", JCN: "7000012050002", docTypeCode: "120", pdfFlag: "1" };
  const meeting = { date: "2026-04-01", nameOfHouse: "衆議院", nameOfMeeting: "本会議" };
  const speech = { ...meeting, speechID: "1", speaker: "見本", speech: "見本", speechURL: "https://example.com/1" };

  test.each([
    ["egov", { body: { ...law("322AC0000000049", "労働基準法"), law_full_text: article } }],
    ["estat", stats(0, { DATALIST_INF: { NUMBER: 1, TABLE_INF: table } })],
    ["houjin", register(1, 1, `<corporation>${agency}</corporation>`)],
    ["edinet", filings([filing])],
    ["kokkai", { body: { numberOfRecords: 1, speechRecord: [speech] } }],
  ])("shows what the example of %s prints", async (preset, reply) => {
    const page = readFileSync(join(ROOT, `docs/presets/${preset}.md`), "utf8");
    const [, tool, args, shown] = /monban call (\w+) '(.*)'[\s\S]*?```json\n([^`]*)/.exec(page);
    expectPrinted((await call(tool, JSON.parse(args), reply)).text, shown);
  });
});
