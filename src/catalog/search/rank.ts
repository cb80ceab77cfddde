import { own } from "../../base/json.ts";
import type { Route } from "../format.ts";
import { ACTIONS, type Action, completions, FIELD, type Postings, rarity, readPostings, type SearchIndex } from "./index-format.ts";
import { fit, type Query } from "./query.ts";
import { wordToken } from "./words.ts";

export interface Searched {
  service: string;
  index: SearchIndex;
  routes: Route[];
  allows(route: Route): boolean;
}

export interface Hit {
  service: string;
  route: Route;
  score: number;
}

export const W = { summary: 1, resource: 0.9, path: 0.6, label: 0.55, keyword: 0.9, lead: 0.5, description: 0.25, argument: 0.25, reply: 0.2,
 rest: 0.15, cs: 0.8, cp: 0.4, fit: 0.45, prom: 0.15, promS: 0.4, supply: 0.75, supplyUn: 0.5, sum: 0.25, csS: 0.5, rar: 1, idfDeep: 0.4, verb: 0.5 };

function strength(fields: number): number {
  let best = 0;
  let sum = 0;
  for (const name in FIELD) {
    if (!(fields & FIELD[name as "path"])) continue;
    best = Math.max(best, W[name as "path"]);
    sum += W[name as "path"];
  }
  return best + W.rest * (sum - best);
}

const NAMING = FIELD.summary | FIELD.resource | FIELD.path | FIELD.label | FIELD.keyword;
const LONGEST_PHRASE = 8;

/** One way to understand the query's tokens from `start` up to `end`. */
interface Reading {
  start: number;
  end: number;
  terms: string[];
  likelihood: number;
}

function readingsOf({ tokens }: Query, index: SearchIndex): Reading[] {
  return tokens.flatMap(({ term, word }, start) => {
    const readings: Reading[] = [{ start, end: start + 1, terms: [term], likelihood: 1 }];
    const next = tokens[start + 1];
    if (next && /^[a-z]/.test(word))
      readings.push({ start, end: start + 2, terms: [wordToken(word + next.word).term], likelihood: 1 });
    if (/^[a-z]{4}/.test(term) && !index.postings.includes(`\n${term} `))
      for (const longer of completions(index, term, 3)) readings.push({ start, end: start + 1, terms: [longer], likelihood: 0.5 });
    let phrase = "";
    for (const [offset, token] of tokens.slice(start, start + LONGEST_PHRASE).entries()) {
      phrase += offset === 0 ? token.term : ` ${token.term}`;
      for (const [meant, likelihood] of Object.entries(own(index.synonyms, phrase) ?? {}))
        readings.push({ start, end: start + offset + 1, terms: meant.split(" "), likelihood });
    }
    return readings;
  });
}

function memoize<T>(make: (term: string) => T): (term: string) => T {
  const made = new Map<string, T>();
  return (term) => made.get(term) ?? (made.set(term, make(term)).get(term) as T);
}

interface Opened extends Searched {
  postings(term: string): Postings;
}

const add = (sums: Float32Array, at: number, value: number) => {
  sums[at] = (sums[at] ?? 0) + value;
};

function scoreService(query: Query, { index, routes, postings }: Opened, rarityOf: (term: string) => number): Float32Array {
  const byToken = query.tokens.map(() => new Float32Array(routes.length));
  const understood = new Map<string, number>();
  for (const { start, end, terms, likelihood } of readingsOf(query, index)) {
    const lists = terms.map(postings);
    const said = query.tokens.slice(start, end);
    const mean = (values: number[]) => values.reduce((a, b) => a + b) / values.length;
    // A rare synonym of a common word says no more than the word did.
    const worth = likelihood * Math.min(mean(terms.map(rarityOf)), mean(said.map(({ term }) => rarityOf(term))));
    for (const operation of lists[0]?.keys() ?? []) {
      const shared = lists.reduce((fields, list) => fields & (list.get(operation) ?? 0), -1);
      const value = worth * strength(shared);
      for (const best of byToken.slice(start, end)) best[operation] = Math.max(best[operation] ?? 0, value);
    }
    for (const term of terms) understood.set(term, Math.max(likelihood, understood.get(term) ?? 0));
  }
  const inSummary = new Float32Array(routes.length);
  const inPath = new Float32Array(routes.length);
  for (const [term, likelihood] of understood) {
    const mass = likelihood * rarity(postings(term).size, routes.length);
    for (const [operation, fields] of postings(term)) {
      if (fields & FIELD.summary) add(inSummary, operation, mass);
      if (fields & (FIELD.resource | FIELD.path)) add(inPath, operation, mass);
    }
  }
  const seen = new Set<string>();
  const weights = query.tokens.map(({ term, weight }) => (seen.has(term) ? 0 : seen.add(term) && weight));
  const fits = ACTIONS.map((action) => 1 - W.fit * (1 - fit(query, action)));
  return inSummary.map((covered, operation) => {
    const matched = byToken.reduce((sum, best, i) => sum + (best[operation] ?? 0) * (weights[i] ?? 0), 0);
    if (matched === 0) return 0;
    const coverage =
      (query.sentence ? W.csS : W.cs) * Math.min(1, covered / (index.summaryMass[operation] || 1)) +
      W.cp * Math.min(1, (inPath[operation] ?? 0) / (index.pathMass[operation] || 1));
    const prominence = 1 + ((query.sentence ? W.promS : W.prom) * Number(index.prominence[operation])) / 9;
    return matched * (1 + coverage) * prominence * (fits[Number(index.actions[operation])] ?? 1) * (routes[operation]?.deprecated ? 0.6 : 1);
  });
}

const LEADERS = 5;

/** A request names things as people do, so the operations that find their ids are part of its answer. */
function liftSuppliers(query: Query, { index, routes, allows }: Searched, scores: Float32Array): void {
  const leaders = routes
    .flatMap((route, operation) => (scores[operation] && allows(route) ? [{ operation, score: scores[operation] }] : []))
    .sort((a, b) => b.score - a.score)
    .slice(0, LEADERS);
  for (const { operation, score } of leaders)
    for (const supplier of index.suppliers[operation] ?? []) {
      const searches = (ACTIONS[Number(index.actions[supplier])] as Action) === "search";
      const share = searches && query.named ? W.supply : W.supplyUn;
      const own = scores[supplier] ?? 0;
      scores[supplier] = Math.max(own, Math.min(0.99 * score, share * score + W.sum * own));
    }
}

/** The operations that the caller may use, best first. Rarity is counted over all services, so scores compare. */
export function rank(query: Query, services: Searched[]): Hit[] {
  const opened = services.map((each): Opened => ({ ...each, postings: memoize((term) => readPostings(each.index, term)) }));
  const total = services.reduce((sum, { routes }) => sum + routes.length, 0);
  const rarityOf = memoize((term) => {
    let holders = 0;
    for (const { postings } of opened) for (const fields of postings(term).values()) holders += fields & NAMING ? 1 : W.idfDeep;
    return rarity(holders, total) ** W.rar;
  });
  return opened
    .flatMap((searched) => {
      const { service, routes, allows } = searched;
      const scores = scoreService(query, searched, rarityOf);
      if (query.sentence) liftSuppliers(query, searched, scores);
      return routes.flatMap((route, operation) => {
        const exact = query.text === route.id || query.text === route.path || query.text === `${route.method} ${route.path}`;
        const score = (scores[operation] ?? 0) + (exact ? 1e6 : 0);
        return score > 0 && allows(route) ? [{ service, route, score }] : [];
      });
    })
    .sort((a, b) => b.score - a.score);
}
