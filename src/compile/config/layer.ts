import { readFileSync } from "node:fs";
import { type Document, isMap, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { isRecord } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";

export type KeyPath = readonly PropertyKey[];

/** One file of a configuration: the user's own, or one that it extends. */
export interface Layer {
  file: string;
  preset?: string;
  values: Record<string, unknown>;
  /** The line of the longest start of `path` that this file has, and that start's length. */
  find(path: KeyPath): { line: number; depth: number };
}

const MAX_BYTES = 1_000_000;

function readText(file: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UserError(
      `${file} cannot be read (${code}). Give --config a monban.yaml, or run "npx --no monban init".`,
    );
  }
  if (bytes.length > MAX_BYTES)
    throw new UserError(`${file} is over 1 MB. Is it the OpenAPI document? Name that in \`spec\`.`);
  return decodeFile(bytes, file);
}

/** The text of a file, with `\n` for each kind of line end. */
export function decodeFile(bytes: Uint8Array, name: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new UserError(`${name} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** The line of the longest start of `path` that a YAML document has, and the length of that start. */
export function findYamlLine(document: Document, lineCounter: LineCounter, path: KeyPath) {
  let node: unknown = document.contents;
  let found = { line: 1, depth: 0 };
  for (const [index, key] of path.entries()) {
    const pair = isMap(node)
      ? node.items.findLast((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const range = ((pair?.key ?? node) as { range?: number[] } | undefined)?.range;
    if (!range) break;
    found = { line: lineCounter.linePos(range[0] ?? 0).line, depth: index + 1 };
  }
  return found;
}

/** Reads one configuration file. Any YAML error is fatal, because a misread line could widen what is allowed. */
export function readLayer(file: string, preset?: string): Layer {
  const lineCounter = new LineCounter();
  const document = parseDocument(readText(file), { lineCounter, merge: true, prettyErrors: false });
  const lineAt = (offset: number) => lineCounter.linePos(offset).line;
  const [error] = document.errors;
  if (error) throw new UserError(`${file}:${lineAt(error.pos[0])}: ${error.message}. Correct the YAML there.`);
  let values: unknown;
  try {
    values = JSON.parse(JSON.stringify(document.toJS() ?? {}));
  } catch (problem) {
    const [cause] = (problem as Error).message.split("\n");
    throw new UserError(`${file}: ${cause}. Check its aliases, and quote any text that starts with *.`);
  }
  if (!isRecord(values)) throw new UserError(`${file}:1: write keys and values, starting with "services:".`);
  return { file, preset, values, find: (path) => findYamlLine(document, lineCounter, path) };
}
