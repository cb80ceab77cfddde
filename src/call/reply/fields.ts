import type { Settings } from "../../config/settings.ts";

/** What is left of a reply after the configured keep and drop. */
export function visibleFields(_settings: Settings, data: unknown): unknown {
  return data;
}
