import { parseJson } from "../../base/json.ts";

/** Whether this is text that starts like a JSON object or array. Some clients send nested arguments that way. */
export const looksLikeJson = (value: unknown): value is string => typeof value === "string" && /^\s*[[{]/.test(value);

/** The parsed value, or undefined if the text is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}
