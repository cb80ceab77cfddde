import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/command-list.ts";
import { ROOT } from "../support/project.ts";

const read = (file) => readFileSync(join(ROOT, file), "utf8");
const filesOf = (...patterns) => globSync(patterns, { cwd: ROOT });
const withoutCode = (text) => text.replace(/^ *```[\s\S]*?^ *```/gm, "");
const pages = filesOf("README*.md", "docs/**/*.md");

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (text) =>
  Array.from(withoutCode(text).matchAll(/^#+ (.*)$/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

function deadLinks(file, text) {
  const links = withoutCode(text).matchAll(/(?:\]\(|src=")(?!https?:)([^)#"]*)(?:#([^)]+))?[)"]/g);
  return [...links]
    .filter(([, path, anchor]) => {
      const target = path ? join(dirname(file), path) : file;
      return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(read(target)).includes(anchor));
    })
    .map(([link]) => link);
}

function brokenRows(text) {
  const cellCount = (row) => row.split(/(?<!\\)\|/).length;
  const blocks = withoutCode(text)
    .split(/\n{2,}/)
    .map((block) => block.trim().split("\n"));
  return blocks.flatMap((rows) => {
    if (!rows.some((row) => /^\s*\||\|$/.test(row))) return [];
    if (!/^\s*(\| ?:?-+:? ?)+\|$/.test(rows[1] ?? "")) return [rows[0]];
    return rows.filter((row) => !/^\s*\|.*\|$/.test(row) || cellCount(row) !== cellCount(rows[0]));
  });
}

// The name `monban` on npm is another project's, and these commands would fetch it.
const FETCHES_BY_NAME =
  /\b(?:(?:npx|bunx|pnpx|npm (?:exec|x|i|install|add)|(?:pnpm|yarn|bun) (?:add|dlx|install))(?: (?!--no )-[\w-]*)* |npx",\s*"args": \[(?:"(?:-y|--yes)", )?")monban(?![\w./-]|@(?:file:|git|\$))/g;
const unsafeCommands = (text) => text.match(FETCHES_BY_NAME) ?? [];

const findings = (files, find) => files.flatMap((file) => find(read(file), file).map((found) => `${file}: ${found}`));

test("every link leads to a file and a heading that exist", () => {
  expect(deadLinks("docs/README.md", "[a](gone.md) [b](limits.md#gone) [c](limits.md#rates)")).toHaveLength(2);
  expect(findings(pages, (text, file) => deadLinks(file, text))).toEqual([]);
});

test("the index links to every page", () => {
  const index = read("docs/README.md");
  const others = filesOf("docs/**/*.md").map((file) => file.replaceAll("\\", "/").slice("docs/".length));
  expect(others.filter((page) => !index.includes(`](${page})`))).toEqual(["README.md"]);
});

test("every row of a table has as many cells as its head", () => {
  expect(brokenRows("| a | b |\n|---|---|\n| | 1 | 2 |\n| 1 \\| 2 | 3 |\n\nText. |")).toEqual([
    "| | 1 | 2 |",
    "Text. |",
  ]);
  expect(findings(pages, brokenRows)).toEqual([]);
});

test("no command could fetch the package that has monban's name on npm", () => {
  for (const command of ["npx monban init", "npx -y monban@latest", "npm i -g monban", '"npx", "args": ["monban"'])
    expect(unsafeCommands(command), command).toHaveLength(1);
  expect(unsafeCommands("npx --no monban init; npm install ../monban/monban-0.1.0.tgz")).toEqual([]);
  const files = [...pages, ...filesOf("{src,schemas,examples}/**/*.{ts,js,md,yaml,json,toml}")];
  expect(findings(files, unsafeCommands)).toEqual([]);
});

// A project's monban is not on PATH, and whoever meets "command not found" tries a bare `npx` next.
test("every command that the manual or a message says to run starts with npx --no", () => {
  const name = `monban (?:${Object.keys(COMMANDS).join("|")})\\b`;
  const inPage = new RegExp(`(?:^ *(?:\\$ )?|\\b(?:[Rr]uns?|Start)\\s+\\[?\`)${name}`, "gm");
  const inMessage = new RegExp(`(?<!example\\(\\s*|--call |(?:deploy|client_name): |",\\s*)"${name}`, "g");
  expect("$ monban add x\nThen run `monban update`. `monban add` adds one.".match(inPage)).toHaveLength(2);
  expect(`'Run "monban build".' example("monban build")`.match(inMessage)).toHaveLength(1);
  expect(findings(pages, (text) => text.match(inPage) ?? [])).toEqual([]);
  expect(findings(filesOf("src/**/*.ts"), (text) => text.match(inMessage) ?? [])).toEqual([]);
});

test("every message that the troubleshooting page quotes is in the source", () => {
  const sources = filesOf("src/**/*.ts").map(read);
  const quotes = Array.from(read("docs/troubleshooting.md").matchAll(/“(.*?)”/g), ([, quote]) => quote);
  const isInSource = (quote) => sources.some((source) => quote.split("…").every((part) => source.includes(part)));
  expect(quotes.length).toBeGreaterThan(0);
  expect(quotes.filter((quote) => !isInSource(quote))).toEqual([]);
});
