import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { object, operation, string } from "../support/document.ts";
import { adminJson, decide, ownerBrowser } from "../support/people.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer();
const binary = { ...string, format: "binary" };
const paths = {
  "/file": {
    get: operation({ replyType: "*/*" }),
    put: operation({ body: binary, bodyType: "application/octet-stream" }),
  },
  "/receipts": {
    post: operation({ body: object({ receipt: binary, memo: string }), bodyType: "multipart/form-data" }),
  },
  "/contracts": { post: operation({ body: object({ content: string }) }) },
};
const service = { spec: "api.json", credential: "key", fileFields: ["body.content"] };
const gateway = await serve({
  config: {
    limits: { inlineFileBytes: 1000, uploadBytes: 3_000_000 },
    credentials: { key: { type: "apiKey", in: "query", name: "key", key: { env: "API_KEY" } } },
    services: { open: { ...service, writes: "allow" }, guarded: service },
  },
  files: { "api.json": openApi(upstream.origin, paths) },
  secrets: { API_KEY: "the-upstream-key" },
});
const client = await gateway.client();
const LARGE = Buffer.from(Uint8Array.from({ length: 2_500_000 }, (_, at) => (at * 7) % 251));
const hash = (bytes) => createHash("sha256").update(bytes).digest("hex");
const sentForm = () => new Response(upstream.requests[0].bytes, { headers: upstream.requests[0].headers }).formData();

function fetchFile(type, body, caller = client) {
  upstream.answer = () => ({
    headers: { "content-type": type, "content-disposition": 'attachment; filename="../a.bin"' },
    body,
  });
  return caller.call("api_get", { service: "open", path: "/file" });
}

async function upload(bytes) {
  const { data } = await client.call("upload_link");
  const form = new FormData();
  form.set("file", new File([bytes], "領収書.pdf", { type: "application/pdf" }));
  return { ...data, response: await fetch(data.url, { method: "POST", body: form }) };
}

test("a small image and a small PDF come back as blocks", async () => {
  const bytes = LARGE.subarray(0, 1000);
  expect((await fetchFile("image/png", bytes)).blocks).toEqual([
    { type: "image", mimeType: "image/png", data: bytes.toString("base64") },
  ]);
  expect((await fetchFile("application/pdf", bytes)).blocks).toMatchObject([
    { type: "resource", resource: { blob: bytes.toString("base64") } },
  ]);
});

test("a larger file comes as a link on the gateway, which no browser runs and which ends with its token", async () => {
  const own = await gateway.client({ user: "downloader" });
  const { data, blocks, text } = await fetchFile("image/svg+xml", LARGE, own);
  expect([blocks, data.file.name, new URL(data.file.url).origin]).toEqual([[], "a.bin", gateway.origin]);
  expect(text).not.toContain("the-upstream-key");

  const response = await fetch(data.file.url);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "content-type": "application/octet-stream",
    "content-disposition": expect.stringMatching(/^attachment/),
    "content-security-policy": expect.stringContaining("sandbox"),
  });
  expect(hash(await response.bytes())).toBe(hash(LARGE));

  await adminJson(gateway, `/tokens/${own.token.split("_")[2]}`, "DELETE");
  expect((await fetch(data.file.url)).status).toBe(404);
});

test.each([
  [
    "holds the credential",
    (_, response) =>
      void response
        .writeHead(200, { "content-type": "application/zip" })
        .end(Buffer.concat([LARGE, Buffer.from("the-upstream-key")])),
  ],
  [
    "is cut short",
    (_, response) =>
      void response.writeHead(200, { "content-type": "application/zip" }).write(LARGE, () => response.destroy()),
  ],
])("a download that %s fails, and does not pass for whole", async (_, answer) => {
  const { data } = await fetchFile("application/zip", LARGE);
  upstream.answer = answer;
  await expect(
    fetch(data.file.url)
      .then((response) => response.bytes())
      .then(({ length }) => length),
  ).rejects.toThrow();
});

test("an uploaded file reaches a multipart field, a raw body and base64 in JSON, byte for byte", async () => {
  const { handle } = await upload(LARGE);
  await client.call("api_post", { service: "open", path: "/receipts", body: { receipt: { handle }, memo: "taxi" } });
  await client.call("api_put", { service: "open", path: "/file", body: { handle } });
  await client.call("api_post", { service: "open", path: "/contracts", body: { content: { handle } } });

  const form = await sentForm();
  expect([form.get("memo"), form.get("receipt").name, form.get("receipt").type]).toEqual([
    "taxi",
    "領収書.pdf",
    "application/pdf",
  ]);
  const sent = [
    await form.get("receipt").bytes(),
    upstream.requests[1].bytes,
    Buffer.from(JSON.parse(upstream.requests[2].text).content, "base64"),
  ];
  expect(sent.map(hash)).toEqual(Array(3).fill(hash(LARGE)));
});

test("small content goes inline, and larger is sent to a link", async () => {
  const post = (receipt) => client.call("api_post", { service: "open", path: "/receipts", body: { receipt } });
  await post({ name: 'a".txt', text: "hello" });
  expect(await (await sentForm()).get("receipt").text()).toBe("hello");
  expect((await post({ text: "x".repeat(1001) })).error.type).toBe("too_large");
  expect((await post("/etc/hostname")).error.type).toBe("schema_validation");
});

test("a handle is written once, within the limit, and belongs to its user", async () => {
  const { handle, url } = await upload("first");
  expect((await fetch(url, { method: "PUT", body: "second" })).status).toBe(409);
  expect((await upload(Buffer.alloc(3_000_001))).response.status).toBe(413);
  const other = await gateway.client({ user: "other" });
  expect((await other.call("api_put", { service: "open", path: "/file", body: { handle } })).error.type).toBe(
    "schema_validation",
  );
  expect(upstream.requests).toEqual([]);
});

test("a draft shows its file's hash, and sends that file", async () => {
  const { handle } = await upload(LARGE);
  const draft = await client.call("api_post", { service: "guarded", path: "/receipts", body: { receipt: { handle } } });
  expect((await decide(await ownerBrowser(gateway), draft)).html).toContain(hash(LARGE));
  await client.call("commit", { id: draft.error.approval.id });
  expect(hash(await (await sentForm()).get("receipt").bytes())).toBe(hash(LARGE));
});
