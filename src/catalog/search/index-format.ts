/** Where in an operation a term stands, as bits. */
export const FIELD = {
  summary: 1,
  /** The last fixed segment of the path: what the operation acts on. */
  resource: 2,
  path: 4,
  /** The operation's id and tags. */
  label: 8,
  keyword: 16,
  /** The first sentence of the description. */
  lead: 32,
  description: 64,
  argument: 128,
  reply: 256,
} as const;

export const ACTIONS = ["list", "get", "create", "put", "update", "delete", "search"] as const;
export type Action = (typeof ACTIONS)[number];

/** One service's index. Its lists are in the order of the route table. */
export interface SearchIndex {
  /** A sorted line per term. It stays one string, searched in place, so that a cold isolate parses next to nothing. */
  postings: string;
  /** For a phrase that people say, the phrases of this document that it may mean, each with its likelihood. */
  synonyms: Record<string, Record<string, number>>;
  /** A digit each: an index into `ACTIONS`. */
  actions: string;
  /** The summed rarity of the terms of each summary and each path, to tell how much of them a query covers. */
  summaryMass: number[];
  pathMass: number[];
  /** From 0 to 9: how much of the API is built around the thing that the operation acts on. */
  prominence: string;
  /** The operations that find the ids in each one's path. */
  suppliers: number[][];
}

/** The fields that hold a term, by the operation's place in the route table. */
export type Postings = Map<number, number>;

export const rarity = (holders: number, total: number): number => Math.log(1 + (total - holders + 0.5) / (holders + 0.5));

// Numbers are written in base 32, in characters that JSON does not escape; the last digit has its own range.
const LAST_DIGIT = 0x3a;
const DIGIT = 0x5d;

function encodeNumber(value: number): string {
  let text = String.fromCharCode(LAST_DIGIT + (value % 32));
  for (let rest = value >> 5; rest > 0; rest >>= 5) text = String.fromCharCode(DIGIT + (rest % 32)) + text;
  return text;
}

export function encodePostings(byTerm: Map<string, Postings>): string {
  const lines = [...byTerm].map(([term, postings]) => {
    let previous = 0;
    let line = `\n${term} `;
    for (const [operation, fields] of postings) {
      line += encodeNumber(operation - previous) + encodeNumber(fields);
      previous = operation;
    }
    return line;
  });
  return `${lines.sort().join("")}\n`;
}

export function readPostings({ postings }: SearchIndex, term: string): Postings {
  const found: Postings = new Map();
  const start = postings.indexOf(`\n${term} `);
  if (start < 0) return found;
  let position = start + term.length + 2;
  function readNumber(): number {
    let value = 0;
    while (postings.charCodeAt(position) >= DIGIT) value = value * 32 + postings.charCodeAt(position++) - DIGIT;
    return value * 32 + postings.charCodeAt(position++) - LAST_DIGIT;
  }
  for (let operation = 0; postings[position] !== "\n"; ) {
    operation += readNumber();
    found.set(operation, readNumber());
  }
  return found;
}

/** The first few terms that go on from `prefix`. */
export function completions({ postings }: SearchIndex, prefix: string, count: number): string[] {
  const terms: string[] = [];
  for (let at = postings.indexOf(`\n${prefix}`); at >= 0 && terms.length < count; ) {
    terms.push(postings.slice(at + 1, postings.indexOf(" ", at)));
    at = postings.indexOf(`\n${prefix}`, at + 1);
  }
  return terms;
}
