import { integer, list, object, operation, parameter, query, string } from "../../test/support/document.ts";
import { openApi } from "../../test/support/project.ts";
import { startProvider } from "../../test/support/provider.ts";

const WORDS = "order invoice partner account stock employee project ticket report payment".split(" ");
const row = object({ id: integer, name: string, amount: integer, memo: string });
const tenant = query("tenant", integer, { required: true });

function resource(number) {
  const name = [...String(number)].map((digit) => WORDS[digit]).join(" ");
  const of = (verb, more) => operation({ summary: `${verb} ${name}`, tags: [WORDS[number % 10]], ...more });
  const path = `/${name.replaceAll(" ", "-")}`;
  const body = object({ ...row.properties, [`field${number}`]: string });
  const parameters = [tenant, parameter("path", "id", integer)];
  const many = { parameters: [tenant, query("length", integer)], reply: object({ items: list(row) }) };
  return [
    [path, { get: of("List", many), post: of("Create", { parameters: [tenant], body }) }],
    [
      `${path}/{id}`,
      { get: of("Get", { parameters }), put: of("Update", { parameters, body }), delete: of("Delete", { parameters }) },
    ],
  ];
}

export function documentOf(origin, operations) {
  const paths = Array.from({ length: operations / 5 }, (_, number) => resource(number)).flat();
  return openApi(origin, { "/tenants": { get: operation() }, ...Object.fromEntries(paths) });
}

/** An API behind OAuth whose lists have as many 100-byte rows as `length` asks for. */
export function startApi() {
  const replies = new Map();
  return startProvider(({ url }) => {
    if (url.pathname === "/tenants") return { body: [{ id: 1 }, { id: 2 }] };
    const length = Number(url.searchParams.get("length") ?? 1);
    const items = () =>
      Array.from({ length }, (_, id) => ({ id, name: "見本商事", amount: 1100, memo: "m".repeat(42) }));
    if (!replies.has(length)) replies.set(length, Buffer.from(JSON.stringify({ items: items() })));
    return { body: replies.get(length) };
  });
}

export const reading = (length = 10, more = {}) => ({ path: "/order", query: { tenant: 1, length }, ...more });
export const writing = (amount) => ({ path: "/order", query: { tenant: 1 }, body: { amount } });
