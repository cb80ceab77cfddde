import type { RequestContext } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { createLink, newHandle } from "../../call/files/links.ts";
import { isFileSchema } from "../../catalog/file-schema.ts";
import { mayHaveEffect, visibleServices } from "../../policy/listing.ts";
import { fixedTool, fixedToolset } from "../fixed-tool.ts";
import { ok } from "../result/envelope.ts";
import { LOCAL_CHANGE } from "../toolset.ts";
import { usableNarrowTools } from "./usable.ts";

const mayUpload = (context: RequestContext) =>
  visibleServices(context, "write").some(({ uploads }) => uploads) ||
  (mayHaveEffect(context, "write") &&
    usableNarrowTools(context).some(([, { input }]) => Object.values(input.properties ?? {}).some(isFileSchema)));

export const fileTools = fixedToolset([
  fixedTool({
    name: "upload_link",
    title: "Upload link",
    description:
      "Gives a link where a person or curl puts one file, and its handle. Then write {handle} in a file field.",
    annotations: { ...LOCAL_CHANGE, idempotentHint: false },
    input: {},
    exists: ({ gateway, server }) => server.allServices.some((name) => gateway.manifest.services[name]?.uploads),
    listed: mayUpload,
    async run(step) {
      if (!mayUpload(step)) throw new Failure("forbidden", "This connection may make no call that takes a file.");
      const handle = newHandle();
      const { url, expiresAt } = await createLink(step, { upload: handle });
      return ok({
        handle,
        url,
        expiresAt,
        // This result field is public, so it keeps its name. Other code says `maxBytes`.
        mostBytes: step.gateway.manifest.config.limits.uploadBytes,
        curl: `curl -F file=@FILE ${url}`,
      });
    },
  }),
]);
