import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { PACKAGE_ROOT } from "../package-root.ts";

export function presetNames(): string[] {
  const entries = readdirSync(join(PACKAGE_ROOT, "schemas"), { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

export const presetFile = (name: string): string => join(PACKAGE_ROOT, "schemas", name, "monban.yaml");

/** The presets that make a project on their own. The others only add a way to sign in. */
export const servicePresetNames = (): string[] =>
  presetNames().filter((name) => "services" in parse(readFileSync(presetFile(name), "utf8")));

export const noSuchPreset = (name: string): string =>
  `there is no preset named "${name}". The presets are: ${presetNames().join(", ")}`;
