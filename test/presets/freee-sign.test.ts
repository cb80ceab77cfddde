import { expect, test } from "vitest";
import { integer, object, operation, parameter, string } from "../support/document.ts";
import { decide, signedIn, textOf } from "../support/people.ts";
import { swapped } from "../support/presets.ts";
import { openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { serve, untilEnd } from "../support/suite.ts";

const uploading = (field) => ({
  post: operation({
    body: object({ [field]: object({ name: string, content: string }), folder_id: integer, uploader_id: integer }),
  }),
});
const parameters = [parameter("path", "document_id", integer)];
const document = openApi("/", {
  "/oauth/token": { post: operation() },
  "/v1/folders": { get: operation() },
  "/v1/documents/uploads": uploading("file"),
  "/v1/pdf_documents": uploading("pdf_file"),
  "/v1/documents/{document_id}": { get: operation({ parameters }) },
  "/v1/documents/{document_id}/confirmations": { post: operation({ parameters }) },
});

const sign = untilEnd(
  await startProvider(({ headers }) =>
    headers.accept === "application/pdf"
      ? { headers: { "content-type": "application/pdf" }, body: "%PDF-1.7" }
      : { body: { id: 5, title: "見本契約" } },
  ),
);
sign.open = () => ({ body: document });
const gateway = await serve({
  config: { extends: ["freee-sign"], origins: swapped(["freee-sign"], sign), signIn: { allow: ["sign:5"] } },
  secrets: { FREEE_SIGN_CLIENT_ID: "an-app", FREEE_SIGN_CLIENT_SECRET: "the-app's-secret" },
});
const client = await signedIn(gateway.url("sign"));

test.each([
  ["sign_file_upload", "file"],
  ["sign_pdf_upload", "pdf_file"],
])("%s sends base64 as the person who signed in", async (tool, field) => {
  const draft = await client.call(tool, { file: { text: "%PDF" }, file_name: "契約.pdf", folder_id: 3 });
  await decide(client.browser, draft);
  expect((await client.call("sign_commit", { id: draft.error.approval.id })).data.id).toBe(5);
  expect(JSON.parse(sign.requests.at(-1).text)).toEqual({
    [field]: { name: "契約.pdf", content: btoa("%PDF") },
    folder_id: 3,
    uploader_id: 5,
  });
});

test("a contract comes as a PDF", async () => {
  expect((await client.call("sign_pdf_download", { document_id: 5 })).blocks).toMatchObject([
    { resource: { mimeType: "application/pdf", blob: btoa("%PDF-1.7") } },
  ]);
});

test("sending a contract shows it and cannot be undone, and the token endpoint is no operation", async () => {
  const { error } = await client.call("sign_api_post", { path: "/v1/documents/5/confirmations" });
  expect(textOf(await client.browser.open(error.approval.url))).toMatch(/cannot be undone.*見本契約/);
  expect((await client.call("sign_api_post", { path: "/oauth/token" })).error.type).toBe("unknown_operation");
  expect((await client.call("sign_describe", { recipe: "sign-send-contract" })).outcome).toBe("ok");
});
