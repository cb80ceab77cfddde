import * as fc from "fast-check";
import { expect, test } from "vitest";
import { evaluate } from "../../src/base/expression.ts";
import { parseJson } from "../../src/base/json.ts";
import { applySelect } from "../../src/call/shape/select.ts";
import { calculate, compare, floor, fraction, shown } from "./exact-model.ts";

const check = (numRuns, ...args) => fc.assert(fc.property(...args), { seed: 20260401, numRuns });

const decimalText = (limit, places) =>
  fc.tuple(fc.bigInt(-limit, limit), fc.integer({ min: 0, max: places })).map(([digits, count]) => {
    const text = String(digits < 0n ? -digits : digits).padStart(count + 1, "0");
    return `${digits < 0n ? "-" : ""}${count ? `${text.slice(0, -count)}.${text.slice(-count)}` : text}`;
  });
const smallNumber = fc.oneof(decimalText(120n, 0), decimalText(10n ** 6n, 3));
const anyNumber = fc.oneof(smallNumber, decimalText(2n ** 53n + 9n, 0), decimalText(10n ** 22n, 6));
const operator = fc.constantFrom("+", "-", "*", "/", "//", "%");

function expectValue(expression, data, model) {
  let wanted: unknown;
  try {
    wanted = shown(model());
  } catch {
    return expect(() => evaluate(expression, data)).toThrow("divides by zero");
  }
  const got = JSON.stringify(evaluate(expression, data));
  expect(compare(fraction(got), wanted), `${expression} gave ${got}`).toBe(0);
}

/** Products first and then sums, each from left to right. */
function chainValue(first, rest) {
  const terms = [["+", fraction(first)]];
  for (const [symbol, text] of rest) {
    if (symbol === "+" || symbol === "-") terms.push([symbol, fraction(text)]);
    else terms.at(-1)[1] = calculate(symbol, terms.at(-1)[1], fraction(text));
  }
  return terms.reduce((total, [symbol, value]) => calculate(symbol, total, value), [0n, 1n]);
}

test.each([
  ["long chains of everyday numbers", smallNumber, 6],
  ["numbers beyond a double", anyNumber, 2],
])("arithmetic equals exact fractions for %s", async (_, number, maxLength) => {
  await check(1000, number, fc.array(fc.tuple(operator, number), { minLength: 1, maxLength }), (first, rest) => {
    const expression = `\`${first}\` ${rest.map(([symbol, text]) => `${symbol} \`${text}\``).join(" ")}`;
    expectValue(expression, null, () => chainValue(first, rest));
    expectValue(`floor(${expression})`, null, () => floor(chainValue(first, rest)));
  });
});

test("totals, order and conversion keep every digit", async () => {
  await check(300, fc.array(anyNumber, { minLength: 1 }), (texts) => {
    const data = parseJson(`[${texts}]`);
    const sorted = texts.map(fraction).sort(compare);
    const total = sorted.reduce((sum, value) => calculate("+", sum, value));
    const negate = ([n, d]) => [-n, d];
    expectValue("sum(@)", data, () => total);
    expectValue("sum([].to_number(@))", texts, () => total);
    expectValue("sum(map(&@ / `110`, @)) * `110`", data, () => total);
    expectValue("avg(@)", data, () => calculate("/", total, [BigInt(texts.length), 1n]));
    expectValue("max(@)", data, () => sorted.at(-1));
    expectValue("ceil(min(@))", data, () => negate(floor(negate(sorted[0]))));
    expectValue("abs(min(@))", data, () => (sorted[0][0] < 0n ? negate(sorted[0]) : sorted[0]));
    for (const [index, value] of sorted.entries()) expectValue(`sort(@)[${index}]`, data, () => value);
  });
});

const row = fc.record(
  {
    amount: fc.integer({ min: -50, max: 20000 }),
    group: fc.integer({ min: 1, max: 12 }),
    type: fc.constantFrom("sale", "cost", "__proto__"),
    date: fc.integer({ min: 0, max: 900 }).map((day) => new Date(day * 864e5).toISOString().slice(0, 10)),
    code: fc.integer({ min: 0, max: 999 }).map((code) => String(code).padStart(3, "0")),
    fee: fc.option(fc.nat(500)),
    partner: fc.record({ closed: fc.boolean() }),
  },
  { requiredKeys: ["amount", "group", "type", "date", "code", "partner"], noNullPrototype: true },
);
const by = (key) => (a, b) => Number(a[key] > b[key]) - Number(a[key] < b[key]);
const total = (values) => values.reduce((sum, value) => sum + (value ?? 0), 0);

const QUERIES = {
  "sort(items[].amount)": (rows) => rows.map((r) => r.amount).sort((a, b) => a - b),
  "sort_by(items, &group)": (rows) => rows.toSorted(by("group")),
  "sort_by(items, &code)[::-2]": (rows) =>
    rows
      .toSorted(by("code"))
      .reverse()
      .filter((_, index) => index % 2 === 0),
  "min_by(items, &date)": (rows) => rows.toSorted(by("date"))[0],
  "max_by(items, &date)": (rows) => rows.toSorted((a, b) => by("date")(b, a))[0],
  "max(items[].code)": (rows) => rows.toSorted(by("code")).at(-1).code,
  "group_by(items, &group)": (rows) => Object.groupBy(rows, (r) => r.group),
  "group_by(items, &type)": (rows) => Object.groupBy(rows, (r) => r.type),
  "items[?date >= '1971-01-01' && type == 'sale' || amount < `0`].amount": (rows) =>
    rows.filter((r) => (r.date >= "1971-01-01" && r.type === "sale") || r.amount < 0).map((r) => r.amount),
  "items[?!partner.closed] | length(@)": (rows) => rows.filter((r) => !r.partner.closed).length,
  "sum(items[?type == 'cost'].fee)": (rows) => total(rows.filter((r) => r.type === "cost").map((r) => r.fee)),
  "items[?fee > `100`].code": (rows) => rows.filter((r) => r.fee > 100).map((r) => r.code),
  "items[1:-1].{net: amount - (fee || `0`) * group}": (rows) =>
    rows.slice(1, -1).map((r) => ({ net: r.amount - (r.fee ?? 0) * r.group })),
  "let $top = max(items[].group) in map(&group == $top ? code : $.items[0].type, items)": (rows) =>
    rows.map((r) => (r.group === Math.max(...rows.map((other) => other.group)) ? r.code : rows[0].type)),
};

test.each(Object.entries(QUERIES))("%s equals plain JavaScript, with no warning", async (expression, model) => {
  // A sum of a field that all its rows lack rightly gets a warning.
  const hasCostWithFee = (rows) => rows.some((r) => r.type === "cost" && typeof r.fee === "number");
  const rowsWithOneFee = fc.array(row, { minLength: 1 }).filter(hasCostWithFee);
  await check(60, rowsWithOneFee, (items) => {
    const { data, warnings } = applySelect(expression, { items });
    expect([JSON.stringify(data), warnings]).toEqual([JSON.stringify(model(items)), []]);
  });
});

test("amounts held as text get a warning exactly where the answer is wrong", async () => {
  await check(200, fc.array(fc.nat(20000), { minLength: 1, maxLength: 4 }), (amounts) => {
    const answers = {
      "sort(@)": amounts.toSorted((a, b) => a - b),
      "[max(@)]": [Math.max(...amounts)],
      "[?@ > '5000']": amounts.filter((amount) => amount > 5000),
    };
    for (const [expression, meant] of Object.entries(answers)) {
      const { data, warnings } = applySelect(expression, amounts.map(String));
      expect(warnings.length > 0).toBe(String(data) !== String(meant));
    }
  });
});
