import { stem } from "porter2";

export interface Token {
  term: string;
  /** As written, in lower case. */
  word: string;
  /** Less than 1 for a character pair, so that a long word does not count as several. */
  weight: number;
}

const FUNCTION_WORDS = new Set(
  `a about again also am an and any are as at be been being but by can could did do does for from had has have he her
  here him his how i if in into is it its just let like me much need of on onto or our ours please s she should so some
  t than that the their them then there these they this those to us very via want was we were what when where whether
  which whom whose why will with would you your`.split(/\s+/),
);

export const isFunctionWord = (word: string): boolean => FUNCTION_WORDS.has(word);

// Japanese has no spaces, but a change of script is nearly always a word boundary.
const RUN =
  /([\p{sc=Han}\p{sc=Hangul}\p{sc=Thai}]+)|([\p{sc=Katakana}ー]+)|(\p{sc=Hiragana}+)|[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Devanagari}\p{M}\d]+/gu;
const CAMEL_CASE_BOUNDARY = /(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})/;
// The kana inside a compound is optional: 取り引き and 取引, 振り込み and 振込.
const INNER_KANA = /(?<=\p{sc=Han})[りちみきけえ](?=\p{sc=Han})/gu;

function pairs(run: string): Token[] {
  const characters = [...run];
  if (characters.length === 1) return [{ term: run, word: run, weight: 0.6 }];
  const weight = (characters.length - 1) ** -0.4;
  return characters.slice(1).map((next, i) => ({ term: characters[i] + next, word: run, weight }));
}

export function wordToken(text: string): Token {
  const word = text.toLowerCase();
  return { term: stem(word.normalize("NFD").replace(/[\u0300-\u036f]/g, "")), word, weight: 1 };
}

/** Splits text into search terms. Both the build and the query use it, so their terms agree. */
export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  const plain = text.normalize("NFKC").replace(INNER_KANA, "");
  for (const match of plain.matchAll(RUN)) {
    const [run, ideographs, katakana, hiragana] = match;
    if (ideographs) tokens.push(...pairs(ideographs));
    else if (katakana) tokens.push(...pairs(katakana.replace(/(?<=...)ー$/, "")));
    else if (hiragana) {
      // Hiragana after another script is grammar; on its own it is a word.
      if (run.length > 1 && !/[\p{L}\d]/u.test(plain[match.index - 1] ?? "")) tokens.push(...pairs(run));
    } else
      for (const part of run.split(CAMEL_CASE_BOUNDARY))
        if (!isFunctionWord(part.toLowerCase())) tokens.push(wordToken(part));
  }
  return tokens;
}

export const termsOf = (text: string): string[] => tokenize(text).map(({ term }) => term);
