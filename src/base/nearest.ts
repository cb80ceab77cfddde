import { distance } from "fastest-levenshtein";

const MAX_COMPARED_LENGTH = 200;

/** The candidates closest to `text` by edit distance, best first. */
export function closest(text: string, candidates: Iterable<string>, count: number): string[] {
  const wanted = text.slice(0, MAX_COMPARED_LENGTH).toLowerCase();
  return Array.from(candidates, (candidate) => ({ candidate, cost: distance(wanted, candidate.toLowerCase()) }))
    .sort((a, b) => a.cost - b.cost)
    .slice(0, count)
    .map(({ candidate }) => candidate);
}

/** The candidate that `text` is probably a misspelling of, if any is close enough. */
export function nearest(text: string, candidates: Iterable<string>): string | undefined {
  const [best] = closest(text, candidates, 1);
  if (best === undefined || text.length > MAX_COMPARED_LENGTH) return undefined;
  const allowed = Math.max(2, Math.max(text.length, best.length) / 2);
  return distance(text.toLowerCase(), best.toLowerCase()) <= allowed ? best : undefined;
}
