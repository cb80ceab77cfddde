import type { Action } from "../../catalog/search-index.ts";
import { isFunctionWord, type Token, tokenize } from "./words.ts";

export type Intent = "list" | "get" | "read" | "search" | "create" | "update" | "delete" | "change";

export interface Query {
  text: string;
  tokens: Token[];
  intents: Intent[];
  /** Whether the query is a natural sentence rather than keywords. */
  sentence: boolean;
  /** Whether the query has a proper name, whose id the agent will need to look up. */
  hasProperName: boolean;
}

const verbs = (english: string, japanese: string) => ({
  english: new Set(english.split(" ")),
  japanese: new RegExp(japanese),
});

const VERBS: Record<Exclude<Intent, "change">, ReturnType<typeof verbs>> = {
  list: verbs("list enumerate browse", "一覧|リスト|列挙|洗い出"),
  get: verbs("get fetch retrieve read view download inspect", "取得|詳細|参照|ダウンロード"),
  read: verbs("show see tell display check look count", "表示|確認|閲覧|照会|教え|見せ|見た|見る|知り|調べ"),
  search: verbs("search find lookup", "検索|探[しす]"),
  create: verbs(
    "create add new make register post insert submit upload send invite generate start",
    "作成|登録|追加|新規|発行|提出|送信|アップロード|計上|記録し|申請し|作[っりる]|入れ|付け|つけ",
  ),
  update: verbs(
    "update edit change modify set rename patch replace move correct adjust",
    "更新|変更|修正|編集|訂正|設定し|直[しす]|変え",
  ),
  delete: verbs(
    "delete remove destroy erase drop discard purge revoke rid",
    "削除|消去|破棄|解除|取り?消|取り?下げ|消[しす]|外[しす]",
  ),
};

export const isVerb = (word: string): boolean =>
  Object.values(VERBS).some(({ english, japanese }) => english.has(word) || japanese.exec(word)?.[0] === word);

/** How well each kind of operation serves each intent. */
const FIT: Record<Intent, Partial<Record<Action, number>>> = {
  list: { list: 1, search: 0.7, get: 0.5 },
  get: { get: 1, list: 0.85, search: 0.7 },
  read: { get: 1, list: 1, search: 0.9 },
  search: { search: 1, list: 0.85, get: 0.6 },
  create: { create: 1, put: 0.85, update: 0.3 },
  update: { update: 1, put: 1, create: 0.4 },
  delete: { delete: 1, put: 0.15, update: 0.15, create: 0.15 },
  change: { create: 1, put: 1, update: 1, delete: 0.6, get: 0.5, list: 0.5, search: 0.5 },
};
const FIT_WITHOUT_INTENT: Record<Action, number> = {
  list: 1,
  get: 0.95,
  search: 0.9,
  create: 0.9,
  put: 0.85,
  update: 0.8,
  delete: 0.55,
};

export const fit = ({ intents }: Query, action: Action): number =>
  intents.length === 0 ? FIT_WITHOUT_INTENT[action] : Math.max(...intents.map((intent) => FIT[intent][action] ?? 0));

const QUESTION =
  /^(what|which|who|whose|when|where|why|how (many|much|long|often)|is|are|was|were|has|have|did|does|do|any)\b|^give me\b|(いくら|いくつ|どれ|どの|何|誰|いつ).*[?か]|[^て]\?$/;
const POLITE_PREFIX =
  /^(please |(can|could|would|will) you |how (do|can) (i|we) |(i|we)('d| would)? (want|need|like) to )+/;
const CLAUSE_BOUNDARY = /[,;.] |\b(?:and|then)\b/;

function intentsIn(text: string, sentence: boolean): Intent[] {
  const lower = text.toLowerCase();
  const request = lower.replace(POLITE_PREFIX, "");
  // In a sentence only the start of a clause is a verb: "new" and "list" are as often an adjective and a noun.
  const words = sentence
    ? request.split(CLAUSE_BOUNDARY).flatMap(
        (clause) =>
          clause
            .match(/[a-z]+/g)
            ?.slice(0, /^ *get rid/.test(clause) ? 2 : 1)
            .slice(-1) ?? [],
      )
    : tokenize(text).map(({ word }) => word);
  const kinds = Object.keys(VERBS) as (keyof typeof VERBS)[];
  const english = words.flatMap((word) => kinds.filter((kind) => VERBS[kind].english.has(word)));
  // English puts its verb first and Japanese last.
  const japanese = kinds
    .map((kind) => ({ kind, at: [...lower.matchAll(new RegExp(VERBS[kind].japanese, "g"))].at(-1)?.index ?? -1 }))
    .filter(({ at }) => at >= 0)
    .sort((a, b) => b.at - a.at)
    .map(({ kind }) => kind);
  const listed = japanese.includes("list") && japanese[0] === "get" ? (["list"] as const) : japanese.slice(0, 1);
  const stated: Intent[] = [...(sentence ? english : english.slice(0, 1)), ...listed];
  if (!sentence) return stated;
  if (stated.length === 0)
    return QUESTION.test(request === lower ? lower : request.replace(/\?$/, ""))
      ? ["read"]
      : /^[a-z]/.test(request)
        ? ["change"]
        : [];
  return stated.map((intent) => (intent === "get" || intent === "search" ? "read" : intent));
}

const MAX_TOKENS = 48;
const MAX_KEYWORDS = 8;
const PERSONAL = /\b(i|me|my|we|our|us|you|the|this|that|these|what|which|who|how|is|are|please)\b/i;

export function parseQuery(written: string): Query {
  const text = written.normalize("NFKC").trim();
  const words = text.match(/[A-Za-z]+/g) ?? [];
  const sentence =
    words.length > MAX_KEYWORDS ||
    (words.length > 3 && PERSONAL.test(text)) ||
    (words.length > 5 && words.filter((word) => isFunctionWord(word)).length > 2) ||
    (text.match(/\p{sc=Hiragana}/gu)?.length ?? 0) > 3;
  return {
    text,
    tokens: tokenize(text).slice(0, MAX_TOKENS),
    intents: intentsIn(text, sentence),
    sentence,
    hasProperName: sentence && /[a-z,] [A-Z][a-z]|["“「『]| '|さん/.test(text),
  };
}
