import type { BlobKey } from "./format.ts";

/** Bit flags for the parts of an operation in which a search term occurs. */
export const FIELD = {
  summary: 1,
  /** The last fixed segment of the path: what the operation acts on. */
  resource: 2,
  path: 4,
  /** The operation's id and tags. */
  label: 8,
  /** The first sentence of the description. */
  lead: 16,
  description: 32,
  argument: 64,
  reply: 128,
  keyword: 256,
  /** A value of an enum in the request. */
  value: 512,
} as const;
export type Field = keyof typeof FIELD;

export const ACTIONS = ["list", "get", "search", "create", "put", "update", "delete"] as const;
export type Action = (typeof ACTIONS)[number];

/** One line for each term, sorted. It stays one string so that a cold isolate has almost nothing to parse. */
export interface TermShard {
  lines: string;
}

/** One server's index. Operations are numbered through its services, each in the order of its route table. */
export interface SearchIndex {
  services: { name: string; first: number; count: number }[];
  /** In the order of their terms. */
  shards: { from: string; key: BlobKey<TermShard> }[];
  /** A line per phrase that people say: `phrase=meaning*likelihood,…`. */
  synonyms: string;
  /** One digit for each operation: an index into `ACTIONS`. */
  actions: string;
  /** One digit for each operation: how central its resource is to the API. */
  prominence: string;
  deprecated: number[];
  /** The summed rarity of the terms of each summary and each path, to tell how much of them a query covers. */
  summaryMass: number[];
  pathMass: number[];
  /** For each operation, the operations that return the ids it needs. */
  idLookUps: number[][];
}

/** The fields that hold a term, by operation. */
export type Postings = Map<number, number>;

/** The same as two lists side by side, in the order of the operations. A search reads these faster than a map. */
export interface PostingList {
  operations: number[];
  fields: number[];
}

const NAME_FIELDS = FIELD.summary | FIELD.resource | FIELD.path | FIELD.label | FIELD.keyword;

/** BM25's inverse document frequency. A term outside an operation's name fields counts as 0.4 of an occurrence. */
export function rarity(fieldsByOperation: Iterable<number>, total: number): number {
  let frequency = 0;
  for (const fields of fieldsByOperation) frequency += fields & NAME_FIELDS ? 1 : 0.4;
  return Math.log(1 + (total - frequency + 0.5) / (frequency + 0.5));
}

/** The term for two words that follow each other in a summary. */
export const pairTerm = (first: string, second: string): string => `${first}+${second}`;

// Numbers are written in base 32, in characters that JSON does not escape; the last digit has its own range.
const LAST_DIGIT = 0x3a;
const DIGIT = 0x5d;

function encodeNumber(value: number): string {
  let text = String.fromCharCode(LAST_DIGIT + (value % 32));
  for (let rest = value >> 5; rest > 0; rest >>= 5) text = String.fromCharCode(DIGIT + (rest % 32)) + text;
  return text;
}

/** `postings` must be in the order of its operations. */
export function postingsLine(term: string, postings: Postings): string {
  let previous = 0;
  let line = `\n${term} `;
  for (const [operation, fields] of postings) {
    line += encodeNumber(operation - previous) + encodeNumber(fields);
    previous = operation;
  }
  return line;
}

export function readPostings({ lines }: TermShard, term: string): PostingList {
  const found: PostingList = { operations: [], fields: [] };
  const start = lines.indexOf(`\n${term} `);
  if (start < 0) return found;
  let position = start + term.length + 2;
  function readNumber(): number {
    let value = 0;
    while (lines.charCodeAt(position) >= DIGIT) value = value * 32 + lines.charCodeAt(position++) - DIGIT;
    return value * 32 + lines.charCodeAt(position++) - LAST_DIGIT;
  }
  for (let operation = 0; lines.charCodeAt(position) >= LAST_DIGIT; ) {
    operation += readNumber();
    found.operations.push(operation);
    found.fields.push(readNumber());
  }
  return found;
}

/** Each line that starts with `prefix`, without its line break. */
export function* linesFrom(lines: string, prefix: string): Generator<string> {
  for (let at = lines.indexOf(`\n${prefix}`); at >= 0; at = lines.indexOf(`\n${prefix}`, at + 1)) {
    const end = lines.indexOf("\n", at + 1);
    yield lines.slice(at + 1, end < 0 ? undefined : end);
  }
}
