import type { OperationRef, Recipe } from "../../catalog/discovery.ts";
import type { Interpretation } from "./interpretations.ts";
import { isVerb, type Query } from "./query.ts";

const TEXT_WEIGHT = 0.4;
const BEST_HIT_BONUS = 0.3;
const MIN_SCORE = 0.35;

/** The weighted share of the query's words that occur in `terms`. Verbs are skipped: they name no subject. */
function share({ tokens }: Query, interpretations: Interpretation[], terms: string[]): number {
  const found = interpretations.filter((interpretation) => interpretation.terms.every((term) => terms.includes(term)));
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

/** The recipes that are relevant to a query, best first. */
export function rankRecipes(
  recipes: Recipe[],
  query: Query,
  interpretations: Interpretation[],
  bestHit?: OperationRef,
): Recipe[] {
  function score({ titleTerms, textTerms, mentions }: Recipe): number {
    const mentionsBestHit = mentions
      .flat()
      .some(([service, routeIndex]) => service === bestHit?.[0] && routeIndex === bestHit[1]);
    return (
      share(query, interpretations, titleTerms) +
      TEXT_WEIGHT * share(query, interpretations, textTerms) +
      (mentionsBestHit ? BEST_HIT_BONUS : 0)
    );
  }
  return recipes
    .map((recipe) => ({ recipe, score: score(recipe) }))
    .filter((each) => each.score >= MIN_SCORE)
    .sort((a, b) => b.score - a.score)
    .map(({ recipe }) => recipe);
}
