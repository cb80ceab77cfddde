import type { BlobKey } from "../format.ts";
import { ACTIONS, FIELD, type Field, pairTerm, type SearchIndex, type TermShard } from "./index-format.ts";
import { fit, type Query } from "./query.ts";
import { type Reading, readingsOf } from "./readings.ts";
import { openTerms, type Terms } from "./terms.ts";

export const W = {
  summary: 1,
  resource: 0.9,
  path: 0.6,
  label: 0.55,
  keyword: 0.9,
  lead: 0.5,
  description: 0.25,
  argument: 0.25,
  reply: 0.2,
  rest: 0.15,
  cs: 0.8,
  cp: 0.4,
  cpS: 0.4,
  fit: 0.45,
  fitS: 0.45,
  prom: 0.15,
  promS: 0.4,
  supply: 0.75,
  supplyUn: 0.5,
  sum: 0.25,
  csS: 0.5,
  pair: 0.1,
  coord: 0.5,
  coordS: 0,
  verb: 1,
  verbS: 1,
  name: 1,
};

function strength(fields: number): number {
  let best = 0;
  let sum = 0;
  for (const name in FIELD) {
    if (!(fields & FIELD[name as Field])) continue;
    best = Math.max(best, W[name as Field]);
    sum += W[name as Field];
  }
  return best + W.rest * (sum - best);
}

const mean = (values: number[]) => values.reduce((a, b) => a + b) / values.length;

function add(sums: Float32Array, at: number, value: number): void {
  sums[at] = (sums[at] ?? 0) + value;
}

function completed({ tokens }: Query, terms: Terms): Reading[] {
  return tokens.flatMap(({ term }, start) =>
    /^[a-z]{4}/.test(term) && terms.postings(term).size === 0
      ? terms.completions(term).map((longer) => ({ start, end: start + 1, terms: [longer], likelihood: 0.5 }))
      : [],
  );
}

function score(query: Query, index: SearchIndex, readings: Reading[], terms: Terms): Float32Array {
  const total = index.actions.length;
  const byToken = query.tokens.map(() => new Float32Array(total));
  const understood = new Map<string, number>();
  for (const { start, end, terms: meant, likelihood } of readings) {
    const lists = meant.map(terms.postings);
    const said = query.tokens.slice(start, end);
    const worth =
      likelihood * Math.min(mean(meant.map(terms.rarity)), mean(said.map(({ term }) => terms.rarity(term))));
    for (const operation of lists[0]?.keys() ?? []) {
      const shared = lists.reduce((fields, list) => fields & (list.get(operation) ?? 0), -1);
      const value = worth * strength(shared);
      for (const best of byToken.slice(start, end)) best[operation] = Math.max(best[operation] ?? 0, value);
    }
    for (const term of meant) understood.set(term, Math.max(likelihood, understood.get(term) ?? 0));
  }
  const inSummary = new Float32Array(total);
  const inPath = new Float32Array(total);
  for (const [term, likelihood] of understood) {
    const mass = likelihood * terms.rarity(term);
    for (const [operation, fields] of terms.postings(term)) {
      if (fields & FIELD.summary) add(inSummary, operation, mass);
      if (fields & (FIELD.resource | FIELD.path)) add(inPath, operation, mass);
    }
  }
  const pairs = new Float32Array(total);
  for (const [at, { term }] of query.tokens.slice(1).entries())
    for (const operation of terms.postings(pairTerm(query.tokens[at]?.term ?? "", term)).keys())
      add(pairs, operation, 1);
  const S = query.sentence;
  const seen = new Set<string>();
  const weights = query.tokens.map(({ term, weight, role }) =>
    seen.has(term)
      ? 0
      : seen.add(term) && weight * (role === "verb" ? (S ? W.verbS : W.verb) : role === "name" ? W.name : 1),
  );
  const all = weights.reduce((a, b) => a + b, 0);
  const fits = ACTIONS.map((action) => 1 - (S ? W.fitS : W.fit) * (1 - fit(query, action)));
  const scores = inSummary.map((covered, operation) => {
    const matched = byToken.reduce((sum, best, i) => sum + (best[operation] ?? 0) * (weights[i] ?? 0), 0);
    if (matched === 0) return 0;
    const answered = byToken.reduce((sum, best, i) => sum + (best[operation] ? (weights[i] ?? 0) : 0), 0) / all;
    const coverage =
      (S ? W.csS : W.cs) * Math.min(1, covered / (index.summaryMass[operation] || 1)) +
      (S ? W.cpS : W.cp) * Math.min(1, (inPath[operation] ?? 0) / (index.pathMass[operation] || 1)) +
      W.pair * (pairs[operation] ?? 0);
    const prominence = 1 + ((S ? W.promS : W.prom) * Number(index.prominence[operation])) / 9;
    return (
      matched *
      answered ** (S ? W.coordS : W.coord) *
      (1 + coverage) *
      prominence *
      (fits[Number(index.actions[operation])] ?? 1)
    );
  });
  for (const operation of index.deprecated) scores[operation] = (scores[operation] ?? 0) * 0.6;
  return scores;
}

const bestFirst = (scores: Float32Array): number[] =>
  [...scores.keys()].filter((operation) => scores[operation]).sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0));

const LEADERS = 5;

/** A request names things as people do, so the operations that find their ids are part of its answer. */
function liftSuppliers(query: Query, index: SearchIndex, scores: Float32Array, leaders: number[]): void {
  const before = scores.slice();
  for (const operation of leaders)
    for (const supplier of index.suppliers[operation] ?? []) {
      const searches = ACTIONS[Number(index.actions[supplier])] === "search";
      const share = searches && query.named ? W.supply : W.supplyUn;
      const led = before[operation] ?? 0;
      scores[supplier] = Math.max(
        scores[supplier] ?? 0,
        Math.min(0.99 * led, share * led + W.sum * (before[supplier] ?? 0)),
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
