/** One line of JSON. Give it names, templates, statuses and times, never a value from a request or a reply. */
export function log(fields: Record<string, unknown>): void {
  console.log(JSON.stringify(fields));
}

/** Logs a fault of our own. A parser quotes what it read, and a URL may hold a key, so both are left out. */
export function logError(error: unknown, fields: Record<string, unknown> = {}): void {
  const {
    name,
    message,
    stack = "",
  } = error instanceof Error ? error : new Error("A value that is no Error was thrown");
  const said = name === "SyntaxError" ? undefined : message.replace(/\bhttps?:\S+/g, "[url]").slice(0, 300);
  const frames = stack.slice(stack.indexOf(message) + message.length).match(/(?<=^ {4}at ).+/gm) ?? [];
  console.error(JSON.stringify({ event: "error", error: name, message: said, at: frames.slice(0, 6), ...fields }));
}
