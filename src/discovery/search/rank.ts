import type { BlobKey } from "../../catalog/format.ts";
import { ACTIONS, type SearchIndex, type TermShard } from "../../catalog/search-index.ts";
import type { Query } from "./query.ts";
import { type Reading, readingsOf } from "./readings.ts";
import { score } from "./score.ts";
import { openTerms, type Terms } from "./terms.ts";

/** A word that the index lacks may be the start of one that it has. */
function completed({ tokens }: Query, terms: Terms): Reading[] {
  return tokens.flatMap(({ term }, start) =>
    /^[a-z]{4}/.test(term) && terms.postings(term).size === 0
      ? terms.completions(term).map((longer) => ({ start, end: start + 1, terms: [longer], likelihood: 0.5 }))
      : [],
  );
}

const bestFirst = (scores: Float32Array): number[] =>
  [...scores.keys()].filter((operation) => scores[operation]).sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0));

const LEADERS = 5;
/** The share of a leader's score that its supplier gets, and of its own that it keeps. */
const SUPPLIER = { ofNamed: 0.75, other: 0.5, own: 0.25 };

/** A request names things as people do, so the operations that find their ids are part of its answer. */
function liftSuppliers(query: Query, index: SearchIndex, scores: Float32Array, leaders: number[]): void {
  const before = scores.slice();
  for (const operation of leaders)
    for (const supplier of index.suppliers[operation] ?? []) {
      const searches = ACTIONS[Number(index.actions[supplier])] === "search";
      const share = searches && query.named ? SUPPLIER.ofNamed : SUPPLIER.other;
      const led = before[operation] ?? 0;
      scores[supplier] = Math.max(
        scores[supplier] ?? 0,
        Math.min(0.99 * led, share * led + SUPPLIER.own * (before[supplier] ?? 0)),
      );
    }
}

/** An operation as a hit, or nothing where the caller may not see it. */
export type Scope<Hit> = (operation: number) => Promise<Hit | undefined>;

interface Search<Hit> {
  index: SearchIndex;
  load(key: BlobKey<TermShard>): Promise<TermShard>;
  scope: Scope<Hit>;
  limit: number;
}

async function best<Hit>(scores: Float32Array, scope: Scope<Hit>, count: number): Promise<Map<number, Hit>> {
  const hits = new Map<number, Hit>();
  for (const operation of bestFirst(scores)) {
    const hit = await scope(operation);
    if (hit && hits.set(operation, hit).size === count) break;
  }
  return hits;
}

export async function rank<Hit>(query: Query, { index, load, scope, limit }: Search<Hit>) {
  const readings = readingsOf(query.tokens, index);
  const terms = await openTerms(
    index,
    readings.flatMap((reading) => reading.terms),
    load,
  );
  const scores = score(query, index, [...readings, ...completed(query, terms)], terms);
  if (query.sentence) liftSuppliers(query, index, scores, [...(await best(scores, scope, LEADERS)).keys()]);
  return { hits: [...(await best(scores, scope, limit)).values()], readings };
}
