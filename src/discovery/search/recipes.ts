import type { OperationRef, Recipe } from "../../catalog/discovery.ts";
import { isVerb, type Query } from "./query.ts";
import type { Reading } from "./readings.ts";

const IN_TEXT = 0.4;
const NAMES_BEST_HIT = 0.3;
const ENOUGH = 0.35;

/** The share of the query's words that stand among `terms`. A verb alone says nothing of the subject. */
function share({ tokens }: Query, readings: Reading[], terms: string[]): number {
  const found = readings.filter((reading) => reading.terms.every((term) => terms.includes(term)));
  let matched = 0;
  let all = 0;
  for (const [at, { weight, word }] of tokens.entries()) {
    if (isVerb(word)) continue;
    all += weight;
    matched +=
      weight * Math.max(0, ...found.map(({ start, end, likelihood }) => (start <= at && at < end ? likelihood : 0)));
  }
  return all && matched / all;
}

/** The recipes that bear on a query, best first. */
export function rankRecipes(recipes: Recipe[], query: Query, readings: Reading[], bestHit?: OperationRef): Recipe[] {
  function score({ titleTerms, textTerms, mentions }: Recipe): number {
    const namesIt = mentions.flat().some(([service, place]) => service === bestHit?.[0] && place === bestHit[1]);
    return (
      share(query, readings, titleTerms) + IN_TEXT * share(query, readings, textTerms) + (namesIt ? NAMES_BEST_HIT : 0)
    );
  }
  return recipes
    .map((recipe) => ({ recipe, score: score(recipe) }))
    .filter((each) => each.score >= ENOUGH)
    .sort((a, b) => b.score - a.score)
    .map(({ recipe }) => recipe);
}
