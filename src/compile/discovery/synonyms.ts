import { FIELD, type Postings } from "../../catalog/search-index.ts";
import { termsOf } from "../../discovery/search/words.ts";
import { VOCABULARY } from "./vocabulary.ts";

const CONFIGURED_LIKELIHOOD = 0.95;
const SIGNIFICANT_FIELDS = ~(FIELD.description | FIELD.reply);

const phraseOf = (text: string) => termsOf(text).join(" ");

/** Builds the synonym table from the general and configured groups, keeping only phrases that the documents use. */
export function compileSynonyms(byTerm: Map<string, Postings>, configured: string[][]): string {
  const synonyms = new Map<string, Map<string, number>>();
  function occurs(phrase: string): boolean {
    const lists = phrase.split(" ").map((term) => byTerm.get(term));
    return [...(lists[0]?.keys() ?? [])].some((at) =>
      lists.reduce((fields, list) => fields & (list?.get(at) ?? 0), SIGNIFICANT_FIELDS),
    );
  }
  function link(queryPhrases: string[], documentPhrases: string[], likelihood: number): void {
    for (const meaning of documentPhrases.map(phraseOf).filter(occurs))
      for (const phrase of queryPhrases.map(phraseOf)) {
        if (!phrase || phrase === meaning) continue;
        const meanings = synonyms.get(phrase) ?? new Map<string, number>();
        synonyms.set(phrase, meanings.set(meaning, Math.max(likelihood, meanings.get(meaning) ?? 0)));
      }
  }
  for (const { groups, likelihood } of VOCABULARY) for (const group of groups) link(group, group, likelihood);
  for (const group of configured) link(group, group, CONFIGURED_LIKELIHOOD);
  return [...synonyms]
    .map(([phrase, meanings]) => `\n${phrase}=${[...meanings].map((each) => each.join("*"))}`)
    .join("");
}
