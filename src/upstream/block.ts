type Resource = { uri: string; mimeType?: string };

/** A content block that follows the envelope in a tool's result. */
export type Block =
  | { type: "text"; text: string }
  | { type: "image" | "audio"; data: string; mimeType: string }
  | ({ type: "resource_link"; name: string; description?: string } & Resource)
  | { type: "resource"; resource: (Resource & { blob: string }) | (Resource & { text: string }) };
