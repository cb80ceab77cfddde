import { html } from "hono/html";
import type { Caller } from "../../auth/identity/caller.ts";
import { userState } from "../../state/env.ts";
import type { Receipt } from "../../state/stores/files.ts";
import { isMediaType } from "../../upstream/files/reference.ts";
import type { PageContext } from "../context.ts";
import { reopenLink } from "../forms.ts";
import { renderMessage, renderPage } from "../layout.ts";
import { untrustedAsPlainText } from "../text.ts";
import { words } from "./words.ts";

const FORM_OVERHEAD = 10_000;
const STATUSES = { taken: 409, too_large: 413, full: 507, cut_short: 400, missing: 400 } as const;

export async function renderUploadPage(c: PageContext, caller: Caller, handle: string) {
  const t = words(c);
  const stored = await userState(c.env.gateway.env, caller.userId).files.info(handle);
  if (stored) return renderMessage(c, 200, t.done, t.received(untrustedAsPlainText(stored.name)));
  const megabytes = (c.env.gateway.manifest.config.limits.uploadBytes / 1e6).toPrecision(2);
  // The link itself is the secret, so another site could post here only by knowing it.
  const body = html`<form class="card" method="post" action="${c.req.path}" enctype="multipart/form-data">
<p>${t.lead(untrustedAsPlainText(caller.name), megabytes)}</p><label>${t.file}<input type="file" name="file" required></label>
<div class="actions"><button class="primary">${t.send}</button></div></form>`;
  return renderPage(c, { title: t.upload, body, focused: true });
}

function labelOf(name: string | undefined, type: string | undefined) {
  // curl labels any raw body as a form by default, so that media type says nothing about the file.
  const usable = type && isMediaType(type) && !type.includes("urlencoded");
  return {
    name: name?.replace(/.*[/\\]|\p{Cc}/gu, "").slice(0, 255) || "file",
    mediaType: usable ? type : "application/octet-stream",
  };
}

/** Breaks off a body that declares no length once it is too long. */
function capped(body: ReadableStream<Uint8Array>, maxBytes: number): ReadableStream<Uint8Array> {
  let size = 0;
  return body.pipeThrough(
    new TransformStream({
      transform(chunk, controller) {
        size += chunk.length;
        if (size > maxBytes) controller.error(new RangeError("too large"));
        else controller.enqueue(chunk);
      },
    }),
  );
}

async function store(c: PageContext, caller: Caller, handle: string): Promise<Receipt | "missing"> {
  const { env, manifest } = c.env.gateway;
  const maxBytes = manifest.config.limits.uploadBytes;
  const { body } = c.req.raw;
  const [type, length] = [c.req.header("content-type"), c.req.header("content-length")];
  if (!body || length === "0") return "missing";
  if (Number(length) > maxBytes + FORM_OVERHEAD) return "too_large";
  const { files } = userState(env, caller.userId);
  if (!type?.startsWith("multipart/form-data"))
    return files.receive(handle, body, labelOf(c.req.query("name"), type), {
      maxBytes,
      exact: length ? Number(length) : undefined,
    });
  const form = await new Response(capped(body, maxBytes + FORM_OVERHEAD), { headers: { "content-type": type } })
    .formData()
    .catch((error) => (error instanceof RangeError ? "too_large" : "cut_short"));
  if (typeof form === "string") return form;
  const [file, ...others] = [...form.values()].filter((value) => value instanceof File);
  if (!file?.size || others.length > 0) return "missing";
  return files.receive(handle, file.stream(), labelOf(file.name, file.type), { maxBytes, exact: file.size });
}

export async function receiveUpload(c: PageContext, caller: Caller, handle: string): Promise<Response> {
  const t = words(c);
  const receipt = await store(c, caller, handle);
  const inBrowser = c.req.header("accept")?.includes("text/html");
  // After a double click the link is taken by the first click's file, which the link's own page then names.
  if (inBrowser && (typeof receipt !== "string" || receipt === "taken")) return c.redirect(c.req.path, 303);
  if (typeof receipt !== "string") return c.json({ handle, ...receipt }, 201);
  return inBrowser
    ? renderMessage(c, STATUSES[receipt], t.refused, t.problems[receipt], reopenLink(c))
    : c.json({ message: t.problems[receipt] }, STATUSES[receipt]);
}
