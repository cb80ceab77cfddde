import { reading } from "./support/api.ts";
import { startGateway } from "./support/gateway.ts";
import { percentile, repeat, rounded, timed } from "./support/timing.ts";

export const title = "Milliseconds for a read of 1 KB, one at a time";

export async function measure() {
  const ways = {};
  const gateways = [];
  for (const operations of [100, 1000, 10_000]) {
    const gateway = await startGateway({ operations });
    const { call } = await gateway.person();
    const headers = { authorization: `Bearer ${gateway.api.issued[0]}` };
    ways.direct ??= async () => (await fetch(`${gateway.api.origin}/order?length=10`, { headers })).text();
    ways[`${operations} operations`] = () => call("api_get", reading());
    gateways.push(gateway);
  }

  // In turns, so that a busy moment of the machine falls on all alike. The first four rounds warm up.
  const times = Object.fromEntries(Object.keys(ways).map((name) => [name, []]));
  for (let round = 0; round < 24; round++)
    for (const [name, way] of Object.entries(ways)) {
      const taken = await repeat(250, () => timed(way));
      if (round >= 4) times[name].push(...taken);
    }
  for (const gateway of gateways) await gateway.stop();

  return Object.entries(times).map(([way, taken]) => ({
    way,
    median: rounded(percentile(taken)),
    "added median": rounded(percentile(taken) - percentile(times.direct)),
    "added p99": rounded(percentile(taken, 0.99) - percentile(times.direct, 0.99)),
    "÷ 100 operations": Number((percentile(taken) / percentile(times["100 operations"])).toFixed(2)),
  }));
}
