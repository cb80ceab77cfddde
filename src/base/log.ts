/** Logs one line of JSON. Give it names, templates, statuses and times, never a value from a request or a reply. */
export function log(fields: Record<string, unknown>): void {
  console.log(JSON.stringify(fields));
}

/** Logs an internal error. URLs and the message of a SyntaxError are left out, because they may hold a key or data. */
export function logError(error: unknown, fields: Record<string, unknown> = {}): void {
  const {
    name,
    message,
    stack = "",
  } = error instanceof Error ? error : new Error("A value that is not an Error was thrown");
  const safeMessage = name === "SyntaxError" ? undefined : message.replace(/\bhttps?:\S+/g, "[url]").slice(0, 300);
  const frames = stack.slice(stack.indexOf(message) + message.length).match(/(?<=^ {4}at ).+/gm) ?? [];
  console.error(
    JSON.stringify({ event: "error", error: name, message: safeMessage, at: frames.slice(0, 6), ...fields }),
  );
}
