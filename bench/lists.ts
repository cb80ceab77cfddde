import { setTimeout as sleep } from "node:timers/promises";
import { integer, list, object, operation, query } from "../test/support/document.ts";
import { startGateway } from "../test/support/gateway.ts";
import { openApi } from "../test/support/project.ts";
import { startUpstream } from "../test/support/upstream.ts";
import { percentile, repeat, rounded, timed } from "./support/timing.ts";

export const title = "Long lists, as a share of what one request after another, or one reading, would take";

const PAGES = 20;
const PAGE_SIZE = 100;
const PAGE_DELAY_MS = 200;
const LONG_ROWS = 50_000;

const rowsFrom = (offset, length) => Array.from({ length }, (_, at) => ({ id: offset + at, memo: "m".repeat(78) }));

function answer({ url }) {
  if (url.pathname === "/long") return { body: { items: rowsFrom(0, LONG_ROWS) } };
  const items = rowsFrom(Number(url.searchParams.get("offset")), PAGE_SIZE);
  return sleep(PAGE_DELAY_MS, { body: { items, total: PAGES * PAGE_SIZE } });
}

function documentOf(origin) {
  const parameters = [query("offset", integer), query("limit", { ...integer, maximum: PAGE_SIZE })];
  const items = list(object({ id: integer }));
  return openApi(origin, {
    "/slow": { get: operation({ parameters, reply: object({ items, total: integer }) }) },
    "/long": { get: operation({ reply: object({ items }) }) },
  });
}

export async function measure() {
  const upstream = await startUpstream(answer);
  const config = { services: { shop: { spec: "api.json" } } };
  const gateway = await startGateway({ config, files: { "api.json": documentOf(upstream.origin) } });
  const client = await gateway.client();

  async function shareOfTime(tool, args) {
    const times = await repeat(5, () =>
      timed(async () => {
        const { outcome, data, text } = await client.call(tool, args);
        if (outcome !== "ok" || data !== PAGES * PAGE_SIZE) throw new Error(`Not the whole list: ${text}`);
      }),
    );
    return rounded(percentile(times) / (PAGES * PAGE_DELAY_MS));
  }

  async function readingsOfLongReply() {
    upstream.requests.length = 0;
    let rows = 0;
    for (let args = { path: "/long" }; args; ) {
      const { data, next } = await client.call("api_get", args);
      rows += data.items.length;
      args = next;
    }
    if (rows !== LONG_ROWS) throw new Error(`The pieces held ${rows} rows`);
    return upstream.requests.length;
  }

  try {
    const byPages = { path: "/slow", pages: PAGES, select: "length(items)" };
    const byScript = { code: 'return (await api.all("/slow")).length;' };
    return [
      { what: "time for 20 slow pages, with `pages`", share: await shareOfTime("api_get", byPages) },
      { what: "time for 20 slow pages, in a script", share: await shareOfTime("run", byScript) },
      { what: "bytes read to page through a 5 MB reply", share: await readingsOfLongReply() },
    ];
  } finally {
    await gateway.stop();
    upstream.stop();
  }
}
