import { Failure } from "../../base/failure.ts";
import { mayHaveEffect } from "../../call/access/authorize.ts";
import type { Session } from "../../call/context.ts";
import { createLink, newHandle } from "../../call/files/links.ts";
import { ok } from "../../call/result.ts";
import { isFileSchema } from "../../catalog/file-schema.ts";
import { fixedTool, fixedToolset } from "../fixed-tool.ts";
import { LOCAL_CHANGE } from "../toolset.ts";
import { usableNarrowTools } from "./narrow.ts";
import { writableServices } from "./usable.ts";

const mayUpload = (session: Session) =>
  writableServices(session).some(({ uploads }) => uploads) ||
  (mayHaveEffect(session, "write") &&
    usableNarrowTools(session).some(([, { input }]) => Object.values(input.properties ?? {}).some(isFileSchema)));

export const fileTools = fixedToolset([
  fixedTool({
    name: "upload_link",
    title: "Upload link",
    description:
      "Gives a link where a person or curl puts one file, and its handle. Then write {handle} in a file field.",
    annotations: { ...LOCAL_CHANGE, idempotentHint: false },
    input: {},
    exists: ({ gateway, server }) => server.reach.some((name) => gateway.manifest.services[name]?.uploads),
    listed: mayUpload,
    async run(context) {
      if (!mayUpload(context)) throw new Failure("forbidden", "This connection may make no call that takes a file.");
      const handle = newHandle();
      const { url, expiresAt } = await createLink(context, { upload: handle });
      return ok({
        handle,
        url,
        expiresAt,
        mostBytes: context.gateway.manifest.config.limits.uploadBytes,
        curl: `curl -F file=@FILE ${url}`,
      });
    },
  }),
]);
