import { SCRIPT_TOOL, type ServerEntry, toolName } from "../../catalog/format.ts";
import type { Offer } from "./offer.ts";

/** test/gateway/scripts.test.ts runs each of these against an API with these paths. */
export const SCRIPT_EXAMPLES = {
  join: `const [orders, customers] = await Promise.all([api.all("/orders"), api.all("/customers")]);
const names = new Map(customers.map((customer) => [customer.id, customer.name]));
const totals = new Map();
for (const order of orders) totals.set(order.customer_id, (totals.get(order.customer_id) ?? 0) + order.amount);
return [...totals].map(([id, total]) => ({ name: names.get(id), total }));`,

  tenants: `const report = [];
for (const { id, label } of await api.tenants()) {
  let total = 0;
  for await (const order of api.rows("/orders", { tenant: id })) total += order.amount;
  report.push({ tenant: label, total });
}
return report;`,

  csv: `const orders = await api.all("/orders", { query: { status: "open" } });
return csv("open-orders.csv", orders.map(({ id, amount }) => ({ id, amount })));`,
};

/** test/gateway/plans.test.ts runs this one. */
export const PLAN_EXAMPLE = `const orders = (await api.all("/orders")).filter((order) => order.note === "old");
for (const { id } of orders) await api.put(\`/orders/\${id}\`, { merge: true, body: { note: "new" } });
return orders.length;`;

const codeBlock = (code: string) => `\`\`\`js\n${code}\n\`\`\``;

function introduction(server: ServerEntry, severalServices: boolean): string {
  const options = `\`query\` and \`headers\`${severalServices ? ", and `service`, which is needed here" : ""}`;
  return (
    `To total, join or export more than a page of rows, give ${toolName(server, SCRIPT_TOOL)} the body of an async ` +
    "JavaScript function, and return only the answer. `api.get(path, options)` gives one reply, `api.all` an array of " +
    `every page's rows, and \`api.rows\` the same as a stream, for very long lists. The options are ${options}. ` +
    `Take paths and field names from ${toolName(server, "describe")}: those below are only examples.`
  );
}

function planGuidance(server: ServerEntry, hasTenants: boolean): string[] {
  return [
    "For many writes, use one script. `api.post`, `put`, `patch` and `delete` send nothing: they add steps to one plan, " +
      `which a person approves at one link, and ${toolName(server, "commit")} then sends. With \`merge: true\`, a PUT ` +
      "takes only what changes, and the items of a list are matched by `id`. Where a recipe has a script, prefer that.",
    codeBlock(PLAN_EXAMPLE),
    ...(hasTenants ? ["Give each write the option `tenant` too, with the id of the tenant that it is for."] : []),
    "A field of a write's reply, such as `order.id`, can be a whole value in a later write, but cannot be read or tested.",
  ];
}

/** The paragraphs of a skill that teach scripts. */
export function scriptGuidance({ server, services }: Offer): string[] {
  if (!server.scripts || services.length === 0) return [];
  const hasTenants = services.some(({ entry }) => entry.tenancy);
  const mayWrite = services.some(({ operations }) => operations.some(({ route }) => route.effect === "write"));
  return [
    "## Scripts",
    introduction(server, services.length > 1),
    codeBlock(SCRIPT_EXAMPLES.join),
    ...(hasTenants
      ? ["The option `tenant` applies to one call, so nothing needs switching:", codeBlock(SCRIPT_EXAMPLES.tenants)]
      : []),
    "`csv` gives `{url}`, a link for the user:",
    codeBlock(SCRIPT_EXAMPLES.csv),
    ...(mayWrite ? planGuidance(server, hasTenants) : []),
    "Read the result's `warnings`: they name misspelt fields, failed calls and unfinished lists. Integers past 2^53 are " +
      "`BigInt`. There is no `fetch`, `Intl` or timer. Dates are in UTC, but `toLocaleDateString` takes a `timeZone`.",
  ];
}
