import { z } from "zod";

// Extensions and editors have schemes of their own, as in `chrome-extension://ID`, for which `URL` gives no origin.
const clientOrigin = z
  .string()
  .regex(
    /^[a-z][a-z\d+.-]*:\/\/[a-z\d.:[\]-]+$/,
    "use an origin in lower case, such as https://chat.example.com, with no path, wildcard or final slash",
  );

export const clients = z.strictObject({
  origins: z
    .array(clientOrigin)
    .default([])
    .describe(
      "Further values of the `Origin` header that MCP requests may carry. By default only those of Claude, ChatGPT, localhost and the gateway itself are admitted.",
    ),
  metadataDocuments: z
    .boolean()
    .default(true)
    .describe(
      "Whether a client may identify itself by the URL of a metadata document. With false, every client must register. The default is true.",
    ),
  stepUp: z
    .boolean()
    .default(false)
    .describe(
      "Whether a call that lacks a scope gets HTTP 403 `insufficient_scope`, so that an OAuth client can ask for that scope. By default it gets a `forbidden` result.",
    ),
});
