import { linesFrom, type SearchIndex } from "../../catalog/search-index.ts";
import { type Token, wordToken } from "./words.ts";

/** One way to understand a query's tokens from `start` up to `end`. */
export interface Interpretation {
  start: number;
  end: number;
  /** The index terms to look for in place of those tokens. */
  terms: string[];
  /** How much a match counts: 1 for the query's own words, and the synonym's weight otherwise. */
  likelihood: number;
}

/** The synonyms of each phrase that begins at token `start`. A line of `synonyms` is `phrase=meaning*likelihood,…`. */
function synonymsAt(tokens: Token[], start: number, { synonyms }: SearchIndex): Interpretation[] {
  const remainingText = `${tokens
    .slice(start)
    .map(({ term }) => term)
    .join(" ")} `;
  return [...linesFrom(synonyms, tokens[start]?.term ?? "")].flatMap((line) => {
    const [phrase = "", meanings = ""] = line.split("=");
    if (!remainingText.startsWith(`${phrase} `)) return [];
    return meanings.split(",").map((meaning) => {
      const [terms = "", likelihood] = meaning.split("*");
      return { start, end: start + phrase.split(" ").length, terms: terms.split(" "), likelihood: Number(likelihood) };
    });
  });
}

/** Interprets each word literally, joined with its neighbour (`check out`), and by synonyms. The likeliest come first. */
export function interpretationsOf(tokens: Token[], index: SearchIndex): Interpretation[] {
  const literal = tokens.map(({ term }, start) => ({ start, end: start + 1, terms: [term], likelihood: 1 }));
  const joined = tokens.slice(1).flatMap((second, start) => {
    const word = `${tokens[start]?.word}${second.word}`;
    return /^[a-z]+$/.test(word) ? [{ start, end: start + 2, terms: [wordToken(word).term], likelihood: 1 }] : [];
  });
  const synonyms = tokens.flatMap((_, start) => synonymsAt(tokens, start, index));
  return [...literal, ...joined, ...synonyms.sort((a, b) => b.likelihood - a.likelihood)];
}
