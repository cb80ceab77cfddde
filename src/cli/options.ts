import { InvalidArgumentError, Option } from "commander";
import { isSecure } from "../config/origins.ts";

export const configOption = (): Option =>
  new Option("-c, --config <file>", "the configuration file to read").default("monban.yaml");

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a port from 0 to 65535.");
  return Number(text);
}

export function parseOrigin(text: string): string {
  const url = URL.parse(text);
  if (!url || !isSecure(url))
    throw new InvalidArgumentError("Give an https URL such as https://monban.example.com, or one on localhost.");
  return url.origin;
}

/** Examples start with `npx --no`. Without that flag, npx outside a project would fetch a stranger's package. */
export const example = (...lines: string[]): string =>
  `\nExample:\n${lines.map((line) => `  npx --no ${line}`).join("\n")}`;

export const serverOption = (): Option =>
  new Option("-s, --server <name>", "the entry of `servers` to use (default: the one at /mcp)");

export const urlOption = (description: string): Option =>
  new Option("--url <origin>", description).argParser(parseOrigin);

export const serverPath = (name = "default"): string => (name === "default" ? "/mcp" : `/mcp/${name}`);
