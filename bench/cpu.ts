import { reading, writing } from "./support/api.ts";
import { startGateway } from "./support/gateway.ts";
import { percentile, repeat, rounded } from "./support/timing.ts";

export const title = "Milliseconds of CPU in the isolate; the free plan allows 10 a request";

let drafts = 0;
const total = { select: "sum(items[].amount)" };
const REQUESTS = {
  "read of 1 KB": ({ call }) => call("api_get", reading()),
  search: ({ call }) => call("search", { query: "list invoice payments" }),
  "tool list": ({ send }) => send("tools/list", {}),
};
const MORE = {
  draft: ({ call }) => call("api_post", writing(++drafts), "approval_required"),
  "read of 100 KB": ({ call }) => call("api_get", reading(1000)),
  "read of 1 MB, totalled": ({ call }) => call("api_get", reading(10_000, total)),
  "read of 1 MB, cut": ({ call }) => call("api_get", reading(10_000), "partial"),
};

export async function measure() {
  const rows = [];
  for (const operations of [100, 1000, 10_000]) {
    const gateway = await startGateway({ operations, inspected: true });
    const person = await gateway.person();
    const cpuOf = (request, count = 1) => gateway.inspector.cpuOf(() => repeat(count, () => request(person)));
    for (const [name, request] of Object.entries({ ...REQUESTS, ...(operations === 100 && MORE) })) {
      const cold = await repeat(15, () => gateway.restart().then(() => cpuOf(request)));
      await cpuOf(request, 50);
      rows.push({
        operations,
        request: name,
        first: rounded(percentile(cold)),
        warm: rounded((await cpuOf(request, 100)) / 100),
      });
    }
    await gateway.stop();
  }
  return rows;
}
