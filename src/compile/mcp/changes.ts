import { canonicalJson, isRecord } from "../../base/json.ts";
import type { Lock } from "../lock-file.ts";

/** Each value that differs, in full. Text that an agent will read has to be reviewed word by word. */
export function changedValues(before: unknown, after: unknown, place = ""): string[] {
  if (canonicalJson(before) === canonicalJson(after)) return [];
  const isTable = (value: unknown) => isRecord(value) || value === undefined;
  if (!isTable(before) || !isTable(after)) {
    const shown = (value: unknown) => (value === undefined ? "none" : JSON.stringify(value));
    return [`${place}: ${shown(before)} → ${shown(after)}`];
  }
  const [was, is] = [new Map(Object.entries(before ?? {})), new Map(Object.entries(after ?? {}))];
  return [...new Set([...was.keys(), ...is.keys()])].flatMap((key) =>
    changedValues(was.get(key), is.get(key), place ? `${place}.${key}` : key),
  );
}

/** What changed about each server besides its tools: its title, protocol version and OAuth addresses. */
export function serverChanges(before: Lock["mcpServers"], after: Lock["mcpServers"]) {
  return Object.entries(after).flatMap(([service, { tools: _, ...now }]) => {
    const { tools: __, ...was } = before[service] ?? { url: now.url, tools: [] };
    const shown = before[service] ? now : { url: now.url, authorization: now.authorization };
    const details = changedValues(was, shown).map((text) => ({
      text,
      breaking: service in before && text.startsWith("authorization"),
    }));
    const breaking = details.some((each) => each.breaking);
    return details.length > 0 ? [{ service, operation: "*", change: "changed" as const, breaking, details }] : [];
  });
}
