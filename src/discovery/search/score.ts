import type { PostingList } from "../../catalog/search-index.ts";
import { ACTIONS, FIELD, type Field, pairTerm, type SearchIndex } from "../../catalog/search-index.ts";
import type { Interpretation } from "./interpretations.ts";
import { fit, type Query } from "./query.ts";
import type { Terms } from "./terms.ts";

const FIELD_WEIGHTS: Record<Field, number> = {
  summary: 1,
  resource: 0.9,
  keyword: 0.9,
  path: 0.6,
  label: 0.55,
  lead: 0.5,
  value: 0.45,
  description: 0.25,
  argument: 0.25,
  reply: 0.2,
};
const OTHER_FIELDS_WEIGHT = 0.15;
const WORD_PAIR_BONUS = 0.1;
const DEPRECATED_FACTOR = 0.5;

interface Weights {
  /** The weight of each combination of fields. */
  fields: number[];
  /** How much an operation loses for the words that it does not match. */
  completeness: number;
  summaryCovered: number;
  pathCovered: number;
  intent: number;
  prominence: number;
}

/** Keywords resemble an operation's title, so every word should match. A sentence has words that match nothing. */
const KEYWORDS: Weights = {
  fields: fieldWeightsWith(1),
  completeness: 0.5,
  summaryCovered: 0.8,
  pathCovered: 0.4,
  intent: 0.45,
  prominence: 0.15,
};
const SENTENCE: Weights = {
  fields: fieldWeightsWith(0.5),
  completeness: 0,
  summaryCovered: 0.5,
  pathCovered: 0.4,
  intent: 0.8,
  prominence: 0.4,
};

function fieldWeight(fields: number): number {
  let [best, sum] = [0, 0];
  for (const name in FIELD) {
    const weight = fields & FIELD[name as Field] ? FIELD_WEIGHTS[name as Field] : 0;
    best = Math.max(best, weight);
    sum += weight;
  }
  return best + OTHER_FIELDS_WEIGHT * (sum - best);
}

/** `contrast` is an exponent on each weight. Below 1, it matters less which field has the word. */
function fieldWeightsWith(contrast: number): number[] {
  return Array.from({ length: 2 ** Object.keys(FIELD).length }, (_, fields) => fieldWeight(fields) ** contrast);
}

/** The operations that are in both lists, with the fields that hold both terms. */
function intersect(a: PostingList, b: PostingList): PostingList {
  const both: PostingList = { operations: [], fields: [] };
  let inB = 0;
  for (const [inA, operation] of a.operations.entries()) {
    while ((b.operations[inB] ?? operation) < operation) inB++;
    if (b.operations[inB] !== operation) continue;
    both.operations.push(operation);
    both.fields.push((a.fields[inA] ?? 0) & (b.fields[inB] ?? 0));
  }
  return both;
}

const mean = (values: number[]) => values.reduce((a, b) => a + b) / values.length;

const digitAt = (digits: string, at: number) => digits.charCodeAt(at) - "0".charCodeAt(0);

function add(sums: Float32Array, at: number, value: number): void {
  sums[at] = (sums[at] ?? 0) + value;
}

/** For each word of the query, how well each operation matches its best interpretation. */
function matchesByWord(
  { tokens }: Query,
  interpretations: Interpretation[],
  terms: Terms,
  total: number,
  fieldWeights: number[],
): Float32Array[] {
  const byWord = tokens.map(() => new Float32Array(total));
  for (const { start, end, terms: indexTerms, likelihood } of interpretations) {
    const lists = indexTerms.map(terms.postings);
    const queryRarities = tokens.slice(start, end).map(({ term }) => terms.rarity(term));
    // A synonym scores no higher than the word that the query used, however rare the synonym is.
    const termWeight = likelihood * Math.min(mean(indexTerms.map(terms.rarity)), mean(queryRarities));
    const { operations, fields } = lists.reduce(intersect);
    for (const best of byWord.slice(start, end))
      for (let at = 0; at < operations.length; at++) {
        const operation = operations[at] ?? 0;
        best[operation] = Math.max(best[operation] ?? 0, termWeight * (fieldWeights[fields[at] ?? 0] ?? 0));
      }
  }
  return byWord;
}

/** How much of each operation's summary and path the query accounts for, and how many word pairs they share. */
function coverage({ tokens }: Query, interpretations: Interpretation[], terms: Terms, total: number) {
  const likelihoodByTerm = new Map<string, number>();
  for (const { terms: indexTerms, likelihood } of interpretations)
    for (const term of indexTerms) likelihoodByTerm.set(term, Math.max(likelihood, likelihoodByTerm.get(term) ?? 0));

  const [summary, path, pairs] = [new Float32Array(total), new Float32Array(total), new Float32Array(total)];
  for (const [term, likelihood] of likelihoodByTerm) {
    const mass = likelihood * terms.rarity(term);
    const list = terms.postings(term);
    for (let at = 0; at < list.operations.length; at++) {
      const operation = list.operations[at] ?? 0;
      const fields = list.fields[at] ?? 0;
      if (fields & FIELD.summary) add(summary, operation, mass);
      if (fields & (FIELD.resource | FIELD.path)) add(path, operation, mass);
    }
  }
  for (const [at, { term }] of tokens.slice(1).entries())
    for (const operation of terms.postings(pairTerm(tokens[at]?.term ?? "", term)).operations) add(pairs, operation, 1);
  return { summary, path, pairs };
}

/** A score for every operation of the index; 0 where no word matches. */
export function score(query: Query, index: SearchIndex, interpretations: Interpretation[], terms: Terms): Float32Array {
  const weights = query.sentence ? SENTENCE : KEYWORDS;
  const total = index.actions.length;
  const byWord = matchesByWord(query, interpretations, terms, total, weights.fields);
  const { summary, path, pairs } = coverage(query, interpretations, terms, total);
  const counts = query.tokens.map(({ term, weight }, at, all) =>
    all.findIndex((other) => other.term === term) === at ? weight : 0,
  );
  const allWords = counts.reduce((a, b) => a + b, 0);
  const fits = ACTIONS.map((action) => 1 - weights.intent * (1 - fit(query, action)));

  const scores = new Float32Array(total);
  const share = (covered: Float32Array, masses: number[], operation: number) =>
    Math.min(1, (covered[operation] ?? 0) / (masses[operation] || 1));
  // This runs for every operation of the index, so it makes no closure or list.
  for (let operation = 0; operation < total; operation++) {
    let matched = 0;
    let matchedWords = 0;
    for (let word = 0; word < byWord.length; word++) {
      const match = byWord[word]?.[operation] ?? 0;
      matched += match * (counts[word] ?? 0);
      if (match > 0) matchedWords += counts[word] ?? 0;
    }
    if (matched === 0) continue;
    const covered =
      weights.summaryCovered * share(summary, index.summaryMass, operation) +
      weights.pathCovered * share(path, index.pathMass, operation) +
      WORD_PAIR_BONUS * (pairs[operation] ?? 0);
    const prominence = (weights.prominence * digitAt(index.prominence, operation)) / 9;
    const completeness = (matchedWords / allWords) ** weights.completeness;
    scores[operation] =
      matched * completeness * (1 + covered) * (1 + prominence) * (fits[digitAt(index.actions, operation)] ?? 1);
  }
  for (const operation of index.deprecated) scores[operation] = (scores[operation] ?? 0) * DEPRECATED_FACTOR;
  return scores;
}
