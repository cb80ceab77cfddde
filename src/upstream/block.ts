type Resource = { uri: string; mimeType?: string };

/** A content block that follows the envelope in a tool's result. */
export type Block =
  | { type: "text"; text: string }
  | { type: "image" | "audio"; data: string; mimeType: string }
  | ({ type: "resource_link"; name: string; description?: string } & Resource)
  | { type: "resource"; resource: (Resource & { blob: string }) | (Resource & { text: string }) };

/** A file in an MCP tool's result that is too large to be a block, and is offered by a link. */
export interface LargeFile {
  name: string;
  mediaType: string;
  bytes: Uint8Array;
}
