import { isRecord, own } from "../../base/json.ts";
import { decodeEscapes } from "../../catalog/match.ts";
import { type Json, recordOf } from "./parse.ts";
import { DocumentProblems } from "./problems.ts";

/** Thrown for an operation that cannot work. The build skips that operation and goes on. */
export class UnusableOperationError extends Error {}

// The keys under these are names that the author chose, so `x-id` or `example` there is not a keyword.
const NAMED = new Set(["properties", "schemas", "parameters", "headers", "definitions", "responses", "$defs"]);
const DATA = new Set(["example", "examples", "default", "enum", "const"]);

/** Makes every reference in a file absolute, and returns the files that they point into. */
export function anchorReferences(data: unknown, base: string, isRoot: boolean): Set<string> {
  const files = new Set<string>();
  function anchored(reference: string, followed: boolean): string {
    const [file = "", pointer = ""] = reference.split("#");
    if (file === "" && isRoot) return reference;
    const url = URL.parse(file, base)?.href ?? file;
    if (followed) files.add(url);
    return `${url}#${pointer}`;
  }
  function walk(value: unknown, named: boolean, followed: boolean): void {
    if (Array.isArray(value)) for (const item of value) walk(item, false, followed);
    if (!isRecord(value)) return;
    if (typeof value.$ref === "string") value.$ref = anchored(value.$ref, followed);
    const mapping = recordOf(recordOf(value.discriminator).mapping);
    for (const [key, target] of Object.entries(mapping))
      if (typeof target === "string" && /[#/]|\.(ya?ml|json)$/.test(target)) mapping[key] = anchored(target, followed);
    for (const [key, item] of Object.entries(value))
      if (named || !DATA.has(key)) walk(item, !named && NAMED.has(key), followed && (named || !key.startsWith("x-")));
  }
  walk(data, false, true);
  return files;
}

/** A document with the files that it refers to. */
export class Bundle {
  readonly url: string;
  readonly root: Json;
  readonly problems = new DocumentProblems();
  /** Each file by its URL: its data, or the reason that it could not be read. */
  readonly files = new Map<string, { data: unknown } | { problem: string }>();

  constructor(url: string, root: Json) {
    this.url = url;
    this.root = root;
    this.files.set(url, { data: root });
  }

  /** Normalizes a reference, so that two references to one target are equal. */
  canonical(reference: string): string {
    const [file, pointer = ""] = reference.split("#");
    return `${file === this.url ? "" : file}#${decodeEscapes(pointer)}`;
  }

  target(reference: string): unknown {
    const [url, pointer = ""] = reference.split("#");
    const file = this.files.get(url || this.url) ?? { problem: "it stands in an extension, so it is not followed" };
    if ("problem" in file)
      throw new UnusableOperationError(`the reference ${reference} cannot be followed: ${file.problem}`);
    const keys = pointer
      .split("/")
      .slice(1)
      .map((key) => decodeEscapes(key).replaceAll("~1", "/").replaceAll("~0", "~"));
    const found = keys.reduce((parent, key) => own(Object(parent) as Json, key), file.data);
    if (found === undefined || found === null || !/^(\/|$)/.test(pointer))
      throw new UnusableOperationError(`the reference ${reference} points at nothing`);
    return found;
  }

  /** The object that `value` stands for, with whatever was written beside its `$ref`. */
  follow(value: unknown): Json {
    const seen = new Set<string>();
    let current = recordOf(value);
    while (typeof current.$ref === "string") {
      const { $ref, ...siblings } = current;
      if (seen.has($ref)) throw new UnusableOperationError(`the reference ${$ref} is a loop that leads only to itself`);
      seen.add($ref);
      // Only the siblings' string keys are copied, so that the result keeps the source line of the target.
      current = { ...recordOf(this.target($ref)), ...Object.fromEntries(Object.entries(siblings)) };
    }
    return current;
  }

  /** Like `follow`, but a broken reference gives `{}`. For parts that a call does not need, such as a reply. */
  tryFollow(value: unknown): Json {
    try {
      return this.follow(value);
    } catch (error) {
      if (error instanceof UnusableOperationError) return {};
      throw error;
    }
  }
}
