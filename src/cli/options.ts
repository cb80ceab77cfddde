import { InvalidArgumentError, Option } from "commander";

export const configOption = (): Option => new Option("-c, --config <file>", "the configuration").default("monban.yaml");

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a port from 0 to 65535.");
  return Number(text);
}

export function parseOrigin(text: string): string {
  const url = URL.parse(text);
  if (!url?.protocol.startsWith("http"))
    throw new InvalidArgumentError("Give a URL such as https://monban.example.com.");
  return url.origin;
}

export const example = (...lines: string[]): string => `\nExample:\n${lines.map((line) => `  ${line}`).join("\n")}`;
