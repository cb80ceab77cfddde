import type { BlobKey } from "../../catalog/format.ts";
import { ACTIONS, type SearchIndex, type TermShard } from "../../catalog/search-index.ts";
import { type Interpretation, interpretationsOf } from "./interpretations.ts";
import type { Query } from "./query.ts";
import { score } from "./score.ts";
import { openTerms, type Terms } from "./terms.ts";

/** Takes a word that the index lacks as the prefix of words that it has. */
function prefixMatches({ tokens }: Query, terms: Terms): Interpretation[] {
  return tokens.flatMap(({ term }, start) =>
    /^[a-z]{4}/.test(term) && terms.postings(term).operations.length === 0
      ? terms.completions(term).map((longer) => ({ start, end: start + 1, terms: [longer], likelihood: 0.5 }))
      : [],
  );
}

const BAND_RATIO = 0.8;

/**
 * The operations that match at all, best first. Equal scores keep the order of the document. Most searches need only
 * the first few, so this sorts one band of scores at a time.
 */
function* bestFirst(scores: Float32Array): Generator<number> {
  let ceiling = Number.POSITIVE_INFINITY;
  for (;;) {
    const top = highestBelow(scores, ceiling);
    if (top === 0) return;
    const floor = top * BAND_RATIO;
    yield* operationsBetween(scores, floor, ceiling).sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0));
    ceiling = floor;
  }
}

function highestBelow(scores: Float32Array, ceiling: number): number {
  let top = 0;
  for (const score of scores) if (score > top && score < ceiling) top = score;
  return top;
}

function operationsBetween(scores: Float32Array, floor: number, ceiling: number): number[] {
  const operations: number[] = [];
  for (let operation = 0; operation < scores.length; operation++) {
    const score = scores[operation] ?? 0;
    if (score >= floor && score < ceiling) operations.push(operation);
  }
  return operations;
}

const TOP_HITS = 5;
/** An id look-up scores a share of the top hit that needs it, plus the share `own` of its own score. */
const LOOK_UP_SHARE = { withProperName: 0.75, other: 0.5, own: 0.25 };

/** Raises the operations that find the ids which the top hits need, because people ask by name and not by id. */
function boostIdLookUps(query: Query, index: SearchIndex, scores: Float32Array, topHits: number[]): void {
  const before = scores.slice();
  for (const operation of topHits)
    for (const lookUp of index.idLookUps[operation] ?? []) {
      const searches = ACTIONS[Number(index.actions[lookUp])] === "search";
      const share = searches && query.hasProperName ? LOOK_UP_SHARE.withProperName : LOOK_UP_SHARE.other;
      const hitScore = before[operation] ?? 0;
      scores[lookUp] = Math.max(
        scores[lookUp] ?? 0,
        Math.min(0.99 * hitScore, share * hitScore + LOOK_UP_SHARE.own * (before[lookUp] ?? 0)),
      );
    }
}

/** Turns an operation number into a hit. Gives undefined if the caller may not see the operation. */
export type HitResolver<Hit> = (operation: number) => Promise<Hit | undefined>;

interface Search<Hit> {
  index: SearchIndex;
  load(key: BlobKey<TermShard>): Promise<TermShard>;
  scope: HitResolver<Hit>;
  limit: number;
}

async function best<Hit>(scores: Float32Array, scope: HitResolver<Hit>, count: number): Promise<Map<number, Hit>> {
  const hits = new Map<number, Hit>();
  for (const operation of bestFirst(scores)) {
    const hit = await scope(operation);
    if (hit && hits.set(operation, hit).size === count) break;
  }
  return hits;
}

export async function rank<Hit>(query: Query, { index, load, scope, limit }: Search<Hit>) {
  const interpretations = interpretationsOf(query.tokens, index);
  const terms = await openTerms(
    index,
    interpretations.flatMap((interpretation) => interpretation.terms),
    load,
  );
  const scores = score(query, index, [...interpretations, ...prefixMatches(query, terms)], terms);
  if (query.sentence) boostIdLookUps(query, index, scores, [...(await best(scores, scope, TOP_HITS)).keys()]);
  return { hits: [...(await best(scores, scope, limit)).values()], interpretations };
}
