import type { BlobKey } from "../../catalog/format.ts";
import {
  linesFrom,
  type PostingList,
  rarity,
  readPostings,
  type SearchIndex,
  type TermShard,
} from "../../catalog/search-index.ts";

export const SHARD_LENGTH = 24_000;
const MAX_SHARDS = 14;

/** The part of an index that one query needs. */
export interface Terms {
  postings(term: string): PostingList;
  rarity(term: string): number;
  /** The first few words of the index that start with `prefix`. */
  completions(prefix: string): string[];
}

function memoize<T>(make: (term: string) => T): (term: string) => T {
  const made = new Map<string, T>();
  return (term) => {
    if (!made.has(term)) made.set(term, make(term));
    return made.get(term) as T;
  };
}

/** Loads the shards that hold `wanted`, up to `MAX_SHARDS`. A term in a shard past that limit matches nothing. */
export async function openTerms(
  index: SearchIndex,
  wanted: string[],
  load: (key: BlobKey<TermShard>) => Promise<TermShard>,
): Promise<Terms> {
  const keyOf = (term: string) => (index.shards.findLast(({ from }) => from <= term) ?? index.shards[0])?.key;
  const keys = [...new Set(wanted.flatMap((term) => keyOf(term) ?? []))].slice(0, MAX_SHARDS);
  const shards = new Map<string | undefined, TermShard>(
    await Promise.all(keys.map(async (key) => [key, await load(key)] as const)),
  );
  const shardOf = (term: string) => shards.get(keyOf(term)) ?? { lines: "" };
  const postings = memoize((term) => readPostings(shardOf(term), term));
  return {
    postings,
    rarity: memoize((term) => rarity(postings(term).fields, index.actions.length)),
    completions: (prefix) =>
      [...linesFrom(shardOf(prefix).lines, prefix)]
        .map((line) => line.slice(0, line.indexOf(" ")))
        .filter((term) => !term.includes("+"))
        .slice(0, 3),
  };
}
