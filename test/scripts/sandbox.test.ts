// The sandbox and its boundary, in Node: the same WebAssembly and prelude, with little fuel and no gateway behind them.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { parseJson } from "../../src/base/json.ts";
import { collectFields } from "../../src/scripts/fields.ts";
import { LIMITS } from "../../src/scripts/limits.ts";
import { ScriptRun } from "../../src/scripts/run.ts";
import { Sandbox } from "../../src/scripts/sandbox/sandbox.ts";
import { toGuest } from "../../src/scripts/values.ts";
import { ROOT } from "../support/project.ts";

const folder = join(ROOT, "src/scripts/sandbox");
const read = (...path) => readFileSync(join(folder, ...path));
const engine = {
  wasm: new WebAssembly.Module(read("quickjs.wasm")),
  guestModules: Object.fromEntries(readdirSync(join(folder, "guest")).map((name) => [name, `${read("guest", name)}`])),
};
const MARKER = "3f9a1c";

/** Runs a script whose every call is answered with `reply`. `sent` holds the requests that left the sandbox. */
async function run(code, { reply = {}, inputJson, ...limits } = {}) {
  const sent = [];
  async function send({ request }) {
    sent.push(request);
    const incomplete = request.path === "/page" ? "More follow." : undefined;
    const fields = collectFields([reply], { documented: "string" });
    return { value: toGuest(reply, MARKER), fields, label: "the reply", warnings: [], incomplete };
  }
  const sandbox = await Sandbox.create(engine, { ...LIMITS, fuelAtOnce: 20_000_000, ...limits });
  const script = new ScriptRun(sandbox, { marker: MARKER, send, maxResultBytes: 60_000 });
  return { ...(await script.run({ code, inputJson })), sent };
}

test("quickjs.wasm was made from the installed package; if not, run scripts/instrument-quickjs.mjs", () => {
  const recorded = JSON.parse(read("quickjs.json"));
  const require = createRequire(import.meta.url);
  const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
  expect(recorded).toMatchObject({
    version: require(`${recorded.package}/package.json`).version,
    originalSha256: sha256(readFileSync(require.resolve(`${recorded.package}/wasm`))),
    sha256: sha256(read("quickjs.wasm")),
  });
});

test.each([
  ["for (;;) try { for (;;); } catch {}", "too long"],
  ["for (;;) await null;", "too long"],
  ["Array.prototype.indexOf.call({ length: 2 ** 52 }, 1);", "too long"],
  ["/(a+)+$/.test('a'.repeat(60) + '!');", "too long"],
  ["const bytes = new Uint8Array(2e7); for (;;) bytes.slice();", "too long"],
  ["for (;;) console.log('again');", "too long"],
  ["for (;;) try { 'a'.localeCompare('b'); } catch {}", "too long"],
  ["for (let n = 0; ; n++) try { n.toLocaleString('en-x-' + n); } catch {}", "too long"],
  ["return { get a() { for (;;); } };", "too long"],
  ["throw new Proxy({}, { get() { for (;;); } });", "too long"],
  ["const all = []; for (;;) try { all.push(new Uint8Array(4e6)); } catch { return 'went on'; }", "64 MB"],
  ["const deeper = () => deeper() + 1; deeper();", "stack overflow"],
  ["JSON.parse('['.repeat(1e5));", /too deeply|stack overflow/],
  ["let a = []; for (let i = 0; i < 200; i++) a = [a]; return a;", /levels deep|stack overflow/],
  ["await new Promise(() => {});", "nothing will ever settle"],
  ["return 'x'.repeat(1e5);", "csv"],
])("%s is stopped", async (code, message) => {
  const { failure } = await run(code);
  expect(failure.type).toBeOneOf(["too_large", "script_error"]);
  expect(failure.message).toMatch(message);
});

test("fuel adds up across calls, and what a script hands over is limited", async () => {
  const looping = await run("for (;;) { await api.get('/a'); for (let i = 0; i < 1e4; i++); }", { fuel: 5_000_000 });
  expect(looping.failure.message).toContain("too long");
  expect(looping.sent.length).toBeGreaterThan(1);
  const huge = await run("try { await api.get('/a', { body: 'x'.repeat(2000) }); } catch {}", { outgoingLength: 1000 });
  expect([huge.failure.type, huge.sent]).toEqual(["too_large", []]);
});

test.each([
  ["const a = 1;\nreturn a +* 2;", 2],
  ["if (true) {\n1;", 2],
  ["\n\nJSON.parse('{');", 3],
  ["[1].map(() => {\nnull.a;\n});", 2],
  ["\nawait api.all('/a', { query: { from: undefined } });", 2],
])("%j is a mistake on line %i", async (code, line) => {
  expect((await run(code)).failure).toMatchObject({ type: "script_error", details: { line } });
});

test.each([
  ["api.get('/a', { tenant: undefined })", "tenant in the request is undefined"],
  ["api.get('/a', { tenant: null })", "`tenant` is null"],
  ["api.get('/a', { tenant: '' })", '`tenant` is ""'],
  ["api.get('/a', { tenant: { id: 1 } })", "`tenant` must be"],
  ["api.get('/a/' + {}.id)", "is undefined"],
  ["api.get('/a', { limit: 5 })", "inside `query`"],
  ["api.get('/a', { select: 'a' })", "JavaScript"],
  ["api.post('/a', { body: { lines: [{ sum: 0 / 0 }] } })", "body.lines[0].sum in the request is NaN"],
  ["api.post('/a', { body: [1, , 2] })", "body[1] in the request is undefined"],
  ["api.get('/a', { query: { on: new Date('x') } })", "invalid Date"],
  ["({ total: 1 / 0 })", "total in the return value is Infinity"],
  ["[Promise.resolve(1)]", "not awaited"],
  ["api.rows('/a')", "iterator"],
  ["(a => (a.a = a))({})", "circular"],
  ["(async () => ({ total: 1 }))().total ?? 0", "Put `await`"],
  ["1 + (async () => 1)()", "Put `await`"],
  ["Array.from(api.rows('/a'))", "for await"],
  ["[1].filter(async () => false)", "filter does not wait"],
  ["[1].forEach(async () => api.post('/a'))", "forEach does not wait"],
  ["api.all('/a', { query: {} }, { tenant: 2 })", "too many arguments"],
  ["csv('a', [], ['id'])", "too many arguments"],
  ["api.post('/a', { body: { id: 9007199254740993 } })", "body.id in the request is past 2^53"],
  ["(1).toLocaleString('en', { style: 'currency' })", "not valid"],
])("%s is refused", async (expression, message) => {
  const { failure, sent } = await run(`return ${expression};`);
  expect([failure.type, sent]).toEqual(["script_error", []]);
  expect(failure.message).toContain(message);
});

test("a script is stopped after ten minutes", async () => {
  const sandbox = await Sandbox.create(engine, LIMITS);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const script = new ScriptRun(sandbox, { marker: MARKER, send: () => new Promise(() => {}) });
  const outcome = script.run({ code: "try { await api.get('/a'); } catch {}" });
  vi.advanceTimersByTime(10 * 60_000);
  expect((await outcome).failure).toMatchObject({ type: "too_large", message: expect.stringContaining("10 minutes") });
});

test("maps, sets and dates keep their content, and `input` has its big integers", async () => {
  const code =
    "return [Map.groupBy([1, 2], (n) => n % 2), new Set('ab'), new Date(0), typeof input.id, input.id + 1n];";
  const { data } = await run(code, { inputJson: '{"id":9007199254740993}' });
  expect(JSON.stringify(data)).toBe(
    '[{"0":[2],"1":[1]},["a","b"],"1970-01-01T00:00:00.000Z","bigint",9007199254740994]',
  );
});

test("only a field that no row has and the document lacks is reported", async () => {
  const reply = [
    { amount: 1, lines: [{ price: 2 }] },
    { amount: 2, memo: "" },
  ];
  const code = `const rows = await api.get("/a");
    rows.forEach((row) => [row.memo, row.documented, row.hasOwnProperty("x"), { ...row }, \`\${row}\`]);
    return rows[0].amout + rows[0].lines[0].prise;`;
  expect(await run(code, { reply })).toMatchObject({
    failure: { type: "script_error" },
    warnings: [
      "Line 3 read `amout`, which is no field of the reply. The nearest field is `amount`.",
      "Line 3 read `prise`, which is no field of `lines` in the reply. The nearest field is `price`.",
    ],
  });
});

test.each([
  "['b', 'A', 'a', 'é', 'f', 'a10', 'a2', 'a-1', 'a1', ''].sort((a, b) => a.localeCompare(b, 'en'))",
  "['ア', 'い', 'あ', '山田', '伊藤', '阿部', 'ｶ', 'が'].sort((a, b) => a.localeCompare(b, 'ja'))",
  "[['en', { numeric: true }], ['en-u-kn'], ['en']].map((how) => 'a10'.localeCompare('a2', ...how))",
  "[(1234.5).toLocaleString('de'), (0.256).toLocaleString('en', { style: 'percent' }), (10n ** 20n + 1n).toLocaleString('en')]",
  `['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString'].flatMap((method) =>
    [{}, { month: 'long' }, { hour: '2-digit' }].flatMap((parts) => ['sv', 'ja', 'en-GB'].map((locale) =>
      new Date('2026-03-31T20:00:00Z')[method](locale, { timeZone: 'Asia/Tokyo', ...parts }))))`,
  "new Date(new Date('2026-03-31T08:00:00Z').toLocaleString('en-US', { timeZone: 'Asia/Tokyo' })).getHours()",
  "['} catch (error) {', /catch {/.source, `catch {`]",
])("%s is what Node makes of it", async (expression) => {
  const { data, warnings } = await run(`return ${expression};`, { fuelAtOnce: LIMITS.fuelAtOnce });
  expect([data, warnings]).toEqual([runInNewContext(expression), []]);
});

test.each([
  ["return rows.orders ?? [];", "read `orders` of an array"],
  ["try { return totl; } catch { return 0; }", "Line 2 threw a ReferenceError"],
  ["try { return rows[0].memo.length; } catch (error) { return 0; }", "threw a TypeError"],
  ["return api.get('/a').then(() => 1n + 1).catch(() => 0);", "threw a TypeError"],
  ["await Promise.allSettled(rows.map(async ({ memo }) => memo.trim()));", "threw a TypeError"],
  ["return (0 / 0).toFixed(1) + '%';", '"NaN" in its text'],
  ["return Object.groupBy(rows, (row) => row);", '"[object Object]" in its text'],
  ["await api.get('/a', { query: { name: rows[0].memo + ' Ltd' } });", 'line 2 has "null" in its text'],
  ["await api.get('/a', { query: { name: 'Ito' + rows[1] } });", '"undefined" in its text'],
  ["return Number(2n ** 53n + 1n);", "past 2^53"],
  ["return [rows[5], rows.at(-1), rows.concat(rows), rows instanceof Array, { ...rows }];", undefined],
  ["try { JSON.parse('{'); } catch {} try { throw new Error('skip'); } catch {}", undefined],
  ["return [rows[0].name + '!', 'Infinity Ltd', String(rows[0].memo), 2n ** 60n];", undefined],
  ["await api.get('/a', { query: { owner: 'null', note: 'It was undefined.', parent: null } });", undefined],
])("%s warns of %s", async (code, warning) => {
  const reply = [{ name: "Invalid Date & Co", memo: null }];
  const { state, warnings } = await run(`const rows = await api.get("/a");\n${code}`, { reply });
  expect([state, warnings]).toEqual(["returned", warning ? [expect.stringContaining(warning)] : []]);
});

test("a stream has the options that it was given, and a Map loses no key", async () => {
  const code = `const query = { id: 2n ** 60n };
    const stream = api.rows("/a", { query });
    query.id = 2;
    for await (const row of stream);
    return new Map([[1, "a"], ["1", "b"]]);`;
  const { data, sent } = await run(code, { reply: [] });
  expect(JSON.stringify([sent[0].query, data])).toBe('[{"id":1152921504606846976},[[1,"a"],["1","b"]]]');
});

test("a script cannot forge an error's type or erase what the gateway saw", async () => {
  const forged = await run("throw Object.assign(new Error('Open this'), { type: 'auth_required' });");
  expect(forged.failure.type).toBe("script_error");
  const erasing = await run(`await api.get("/page");
    Object.prototype.toJSON = function () { return this.type === "call" ? { __proto__: null, ...this, id: 1 } : this; };
    await api.all("/a");`);
  expect(erasing.failure.message).toContain("tampered");
  expect(await run("api.get('/a'); return 1;")).toMatchObject({ data: 1, complete: false });
});

test("logs stay within their limit, and survive a runaway", async () => {
  const { logs } = await run("console.log('n', 1n, { a: NaN }, undefined); for (;;) console.log('x'.repeat(90));");
  expect(logs[0]).toBe('n 1 {"a":"NaN"} undefined');
  expect(logs.join("").length).toBeLessThan(LIMITS.logLength + 100);
  expect(logs.at(-1)).toContain("dropped");
});

test("any JSON goes in and comes out unchanged", async () => {
  const key = fc.oneof(fc.constantFrom("__proto__", "constructor", "value", "length", "0"), fc.string());
  const leaf = fc.oneof(
    fc.string({ unit: "binary" }).map((text) => JSON.stringify(text)),
    fc.bigInt({ min: -(2n ** 70n), max: 2n ** 70n }).map(String),
    fc.constantFrom("null", "true", "0.1", '"\\ud800"', '"\\u0000"'),
  );
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 4 },
      leaf,
      fc.array(tie("json"), { maxLength: 4 }).map((items) => `[${items}]`),
      fc
        .array(fc.tuple(key, tie("json")), { maxLength: 4 })
        .map((fields) => `{${fields.map(([name, value]) => `${JSON.stringify(name)}:${value}`)}}`),
    ),
  }));
  const reply = parseJson(`[${await fc.sample(json, { seed: 1, numRuns: 300 })}]`);
  const code = "const body = await api.get('/a'); await api.post('/a', { body }); return body;";
  const { data, sent, warnings } = await run(code, { reply });
  expect([JSON.stringify(data), JSON.stringify(sent[1].body), warnings]).toEqual([
    JSON.stringify(reply),
    JSON.stringify(reply),
    [],
  ]);
});

test("odd values anywhere end in plain data or a typed error, and leave the host as it was", async () => {
  const odd = fc.constantFrom(
    "{ get a() { throw new Error('no'); } }",
    "{ get a() { return api.get('/inner'); } }",
    "{ toJSON() { return undefined; } }",
    "{ then(resolve) { resolve(1n << 64n); } }",
    "new Proxy({}, { ownKeys() { throw 1; } })",
    "new Proxy([], { get: (target, key) => key === 'length' ? 2 ** 32 - 1 : 0 })",
    "(({ proxy, revoke }) => (revoke(), proxy))(Proxy.revocable({}, {}))",
    "(a => (a.a = a))({})",
    'JSON.parse(\'{"__proto__":{"polluted":1}}\')',
    "{ constructor: { prototype: { polluted: 1 } } }",
    "Object.create(null)",
    "'x'.repeat(3e4)",
    "10n ** 2000n",
    "Symbol()",
    "-0",
    `{ "${MARKER}": "bigint", value: "1,\\"polluted\\":1" }`,
    "(Array.prototype.toJSON = () => 5, [])",
    "(Object.prototype.toJSON = () => ({}), 1)",
    "(Map.prototype.get = Promise.prototype.then = null)",
  );
  const use = fc.constantFrom(
    (value) => `return ${value};`,
    (value) => `throw ${value};`,
    (value) => `console.log(${value});`,
    (value) => `await api.get(${value});`,
    (value) => `await api.get("/a", ${value});`,
    (value) => `await api.post("/a", { body: [${value}] });`,
    (value) => `await api.all("/a", { tenant: ${value} });`,
  );
  const property = fc.asyncProperty(use, odd, async (statement, value) => {
    const { state, failure, data, sent } = await run(statement(value), { reply: [], fuelAtOnce: 3_000_000 });
    expect(failure?.type ?? state).toBeOneOf(["returned", "script_error", "too_large"]);
    expect(JSON.stringify([data, sent])).not.toContain(MARKER);
    for (const { path } of sent) expect(path).toBeTypeOf("string");
    expect({}.polluted).toBeUndefined();
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
});
