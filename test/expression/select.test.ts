import { expect, test } from "vitest";
import { evaluate, expressionProblem } from "../../src/base/expression.ts";
import { parseJson } from "../../src/base/json.ts";
import { applySelect, checkShaping } from "../../src/call/shape/select.ts";

const DATA = parseJson(`{"limit": 5, "byId": {"a": {"x": {"y": 1}}, "b": {"x": {"y": 2}}}, "items": [
  {"id": 1, "type": "sale", "amount": 900, "text": "900", "paid": true, "tags": ["a"], "fee": 3, "lines": [{"n": 1}]},
  {"id": 9007199254740993, "type": "cost", "amount": 0.1, "text": "1,200", "paid": false, "tags": [], "lines": {"n": 2}}
]}`);

test.each([
  ["`35062500` / `110` * `10`", "3187500"],
  ["[`0.1` + `0.2`, `1` / `3` * `3`, `2` / `3`]", "[0.3,1,0.66666666666666666667]"],
  ["[-`7` // `2`, `-7` % `2`, `6` × `2` ÷ `4` − `1`, +`1`]", "[-4,-1,2,1]"],
  ["sum(items[].amount * `2`)", "1800.2"],
  ["items[1].id + `1`", "9007199254740994"],
  ["items[?id == '9007199254740993'].[type(id), to_string(id)]", '[["number","9007199254740993"]]'],
  ["map(&to_number(@), ['9007199254740993', ' 007 ', '-.50', '1e3', ''])", "[9007199254740993,7,-0.5,1000,null]"],
  ["byId.*.x.y", "[1,2]"],
  ["[items[*].tags, items[].tags[], items[-1].type, items[9]]", '[[["a"],[]],["a"],"cost",null]'],
  ["let $a = `1`, $key = &amount in let $a = $a + limit in [$a, min_by(items, $key).type]", '[6,"cost"]'],
  ['{"__proto__": limit, c: \'it\\\'s\', d: `"\\`"`}', '{"__proto__":5,"c":"it\'s","d":"`"}'],
  ["[length('𠮷田'), reverse('𠮷田'), '𠮷田家'[-2:], find_first('𠮷田', '田')]", '[2,"田𠮷","田家",1]'],
  ["[find_last('abab', 'a'), find_first('abab', 'a', `1`, `2`), sort(['𠮷', 'Ａ', 'b'])]", '[2,null,["b","Ａ","𠮷"]]'],
  [
    "[replace('aaa', 'a', '$&a', `2`), split('a,b,c', ',', `1`), split('a', ',', `3`)]",
    '["$&a$&aa",["a","b,c"],["a"]]',
  ],
  [
    "[trim(' a　'), trim_left('xyax', 'yx'), trim_right('xax', 'x'), upper('a'), lower('A')]",
    '["a","ax","xa","A","a"]',
  ],
  ["[pad_left('7', `3`, '0'), pad_right('', `2`), join('-', keys(byId))]", '["007","  ","a-b"]'],
  ["[starts_with('ab', 'a'), ends_with('ab', 'a'), contains(values(byId), byId.b)]", "[true,false,true]"],
  ["merge(from_items(zip(['a'], [limit])), `null`, {b: items({c: not_null(`null`, limit)})})", '{"a":5,"b":[["c",5]]}'],
  [
    "[digits('第百二十三条の２'), normalize('ＡB'), matches('a1', '^a\\d$'), lookup(byId, 'b').x.y]",
    '["第123条の2","ab",true,2]',
  ],
  ["days_between('2026-02-01', '2026-03-01')", "28"],
  ["[days_between('2024-02-29', '2024-03-01'), days_between('1/13/2026', '2/2/2026')]", "[1,20]"],
  ["items[?type == 'sale' && fee == null]", "[]"],
  ["['2024-01-31T10:00:00Z' < '2024-02-01', '2024-01-31T10:00:00Z' >= '2024-01-31']", "[true,true]"],
  ["max(['2024-01-31T10:00:00Z', '2024-01-31T11:00:00Z', '2024-01-31'])", '"2024-01-31T11:00:00Z"'],
  ["items[?(fee || `0`) > `1` && !paid == `false`].id", "[1]"],
  ["items[1].fee", "null"],
  ["length(byId)", "2"],
  ["items[].[type.text || type, nickname || text]", '[["sale","900"],["cost","1,200"]]'],
])("%s gives %s with no warning", (expression, json) => {
  const { data, warnings } = applySelect(expression, DATA);
  expect([JSON.stringify(data), warnings]).toEqual([json, []]);
});

test.each([
  ["sum(items[].amout)", /"amout", which no row has\. The nearest is "amount"/],
  ["sum(items[].zzzzzz)", /"zzzzzz", which no row has.*items\[\]\.amount/],
  ["map(&amout || fee, items)", /The nearest is "amount"/],
  ["sum(map(&discount || `0`, items))", /"discount", which no row has/],
  ["length(items[?amount > limit])", /has it at limit/],
  ['length(items[?type == "sale"])', /write 'sale' in single quotes/],
  ["length(items[?type == sale])", /write 'sale' in single quotes/],
  ["length(items[?paid == true])", /`true` in backticks/],
  ["length(items[?paid == 'true'])", /never equal/],
  ["length(items[?id == '1'])", /the number 1 with the text "1"/],
  ["contains(items[].id, '1')", /the number 1 with the text "1"/],
  ["length(items[?tags == 'a'])", /contains\(list, item\)/],
  ["length(items[?text > `1000`])", /the text "900" with the number 1000/],
  ["max_by(items, &text).id", /as text, not by size/],
  ["max(['5', '7', 'n/a'])", /as text, not by size/],
  ["sum(items[].to_number(text))", /cannot read the text "1,200"/],
  ["avg(items[].fee)", /leaves out 1 of 2 rows/],
  ["zip(items[].id, items[].fee)", /may not line up/],
  ["zip(items, [limit])", /different lengths/],
  ["from_items(items[].['k', type])", /keeps only the last/],
  ["items[*].lines[*].n", /needs a list and got an object/],
  ["items[*].lines.n", /is read from a list/],
  ["items.amount", /is read from a list.*matched nothing/],
  ["length(items[?type == 'sale' || 'cost'])", /bare value as a condition/],
  ["length(items[?!type == 'sale'])", /applies ! before/],
  ["length(@)", /use length\(items\)/],
  ["'2024-01-31T10:00:00Z' <= '2024-01-31'", /as dates they give another answer/],
  ["'2024-01-31T10:00:00Z' == '2024-01-31'", /as dates/],
  ["max(['2024-01-01T00:00:00+09:00', '2023-12-31T20:00:00Z'])", /as dates/],
  ["sort(['2024/9/1', '2024/10/1'])", /as dates/],
  ["'12/1/2025' >= '1/1/2026'", /as dates/],
  ["'2026-02-01' >= '20260101'", /as dates/],
  ["max(['Mon, 02 Feb 2026 10:00:00 GMT', 'Wed, 07 Jan 2026 10:00:00 GMT'])", /as dates/],
  ["sort(['2026年9月1日', '2026年10月1日'])", /as dates/],
  ["'sale' == 'SALE'", /use lower/],
  ["{name: 'paid'} == 'paid'", /whole object/],
  ["contains([{name: 'a'}], 'a')", /whole object/],
  ["[{paid: 'false'}] | [?paid]", /the text "false"/],
  ["[{paid: `0`}] | [?paid == `false`]", /a number with a boolean/],
  ["length('[{}]')", /JSON that is held as text/],
  ["'2026-01-31 15:00:00' >= '2026-01-31T09:00:00'", /as dates/],
  ["max(['2026-02-01T00:00:00.5Z', '2026-02-01T00:00:00Z'])", /as dates/],
  ["'2026-02-01T10:00:00.000Z' == '2026-02-01T10:00:00Z'", /as dates/],
  ["days_between('01/02/2026', '05/02/2026')", /with the month first/],
  ["days_between('2026-02-30', '2026-03-01')", /cannot read the text "2026-02-30"/],
  ["days_between('Net 12', '2026-03-01')", /cannot read the text "Net 12"/],
  ["days_between('soon', '2026-01-01')", /cannot read the text "soon"/],
])("%s gets a warning that names the mistake", (expression, warning) => {
  expect(applySelect(expression, DATA).warnings.join(" ")).toMatch(warning);
});

test("counting the fields of a single XML row gets a warning, and counting groups does not", () => {
  const warningsOf = (expression) =>
    applySelect(expression, { deal: { id: "1", n: "x" } }, { mayBeXml: true }).warnings;
  expect(warningsOf("length(deal)")).toEqual([expect.stringContaining("to_array")]);
  expect(warningsOf("length(group_by(to_array(deal), &id))")).toEqual([]);
});

test.each([
  ["items[?id > 5]", "a number needs backticks"],
  ["items[?id = `5`]", "write == to compare"],
  ["items[?type == `sale`]", "single quotes"],
  ["'open", "never closed"],
  ["items[", "ends too soon"],
  ["lenght(items)", "the nearest is length()"],
  ["constructor(@)", "no function"],
])("%s is refused with its cause", (expression, cause) => {
  expect(expressionProblem(expression)).toContain(cause);
});

test.each([
  ["sum(items[].text)", 'a list with the text "900"'],
  ["max_by(items, &amout)", 'The nearest is "amount"'],
  ["group_by(items, &fee)", "got null in row 2"],
  ["limit / `0`", "divides by zero"],
  ["abs(limit, limit)", "takes 1 argument"],
  ["[&limit]", "only belongs before an argument"],
])("%s fails with its cause", (expression, cause) => {
  expect(() => applySelect(expression, DATA)).toThrow(cause);
});

test("the error of a configured expression quotes no data", () => {
  for (const expression of ["abs(@)", "@ + @", "sum([@])", "sort_by([`1`, @], &@)"])
    expect(() => evaluate(expression, "hidden")).toThrow(/^(?!.*hidden).* needs /);
});

const ids = Array.from({ length: 6000 }, (_, id) => id);
const LARGE = {
  ids,
  copy: [...ids],
  nested: [ids],
  names: Object.fromEntries(ids.map((id) => [`k${id}`, id])),
  text: "a".repeat(60_000),
  other: `${"a".repeat(59_999)}b`,
};

test.each([
  "$.ids == $.copy",
  "$.nested == [$.copy]",
  "$.text < $.other",
  "$.text == $.other",
  "contains($.ids, `-1`)",
  "length($.names)",
  "length($.text)",
  "sort($.ids)",
  "sum($.ids)",
  "lookup($.names, $.ids)",
  "matches($.text, '^a+$')",
  "replace('aaaaaaaaaa', 'a', $.text)",
  "`1e900` / `7.123456789`",
])("the budget stops %s for each of many rows", (condition) => {
  expect(() => evaluate(`length(ids[?${condition}])`, LARGE)).toThrow("too many steps");
});

test("the budget admits ordinary work on many rows", () => {
  const rows = Array.from({ length: 20_000 }, (_, id) => ({ price: ((id * 7919) % 20_000) + 0.25 }));
  expect(evaluate("[sum([].price), sort_by(@, &price)[-1].price]", rows)).toEqual([199_995_000, 19_999.25]);
  expect(evaluate("length(ids[?$.names])", LARGE)).toBe(6000);
});

test("advice is given only where select cannot do the job", () => {
  const advice = () => "Use a script.";
  const check = (select) => () => checkShaping({ request: { select }, route: { effect: "read" } }, advice);
  expect(check("round(@)")).toThrow(advice());
  expect(check("items[")).toThrow("An example");
  expect(() => applySelect("`1e999999999` + `1`", {}, { advice })).toThrow(advice());
});
