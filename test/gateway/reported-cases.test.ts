import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

// Each case is rewritten from a public bug report about another converter, which its `source` names.
const folder = join(ROOT, "test/fixtures/calls");
const upstream = await upstreamServer();
const cases = readdirSync(folder).map((file, at) => ({
  ...JSON.parse(readFileSync(join(folder, file), "utf8").replaceAll("127.0.0.1:1", new URL(upstream.origin).host)),
  file,
  service: `case${at}`,
}));
const gateway = await serve({
  config: {
    services: Object.fromEntries(cases.map(({ service, file }) => [service, { spec: file, writes: "allow" }])),
  },
  files: Object.fromEntries(cases.map(({ file, spec }) => [file, spec])),
});
const client = await gateway.client();
const sorted = (pairs) => [...pairs].sort(([a], [b]) => a.localeCompare(b));

test.each(cases)("$file", async ({ service, call: { method, ...args }, upstream: reply, expect: wanted }) => {
  if (reply) upstream.answer = () => ({ ...reply, body: reply.bodyText });
  const result = await client.call(`api_${method.toLowerCase()}`, { service, ...args });
  expect(result.isError).toBe(wanted.isError);
  for (const part of wanted.textIncludes ?? []) expect(result.text).toContain(part);
  expect(upstream.requests).toHaveLength(wanted.request ? 1 : 0);
  if (!wanted.request) return;

  const [sent] = upstream.requests;
  const { path, query, contentType, json, form, headers = {} } = wanted.request;
  expect(sent).toMatchObject({ method: wanted.request.method, headers });
  expect(sent.url.pathname).toBe(path);
  if (query) expect(sorted(sent.url.searchParams)).toEqual(sorted(query));
  if (contentType) expect(sent.headers["content-type"]).toContain(contentType);
  if (json !== undefined) expect(JSON.parse(sent.text)).toEqual(json);
  if (form) expect(sorted(await new Response(sent.bytes, { headers: sent.headers }).formData())).toEqual(sorted(form));
});
