import { readdirSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../package-root.ts";

export function presetNames(): string[] {
  const entries = readdirSync(join(PACKAGE_ROOT, "schemas"), { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

export const presetFile = (name: string): string => join(PACKAGE_ROOT, "schemas", name, "monban.yaml");

export const noSuchPreset = (name: string): string =>
  `there is no preset named "${name}". The presets are: ${presetNames().join(", ")}`;
