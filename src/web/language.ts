import { languageDetector } from "hono/language";

export type Language = "en" | "ja";

/** `?lang=` wins and is remembered; otherwise the browser's own preference. */
export const detectLanguage = languageDetector({
  supportedLanguages: ["en", "ja"],
  fallbackLanguage: "en",
  cookieOptions: { sameSite: "Lax", httpOnly: true, secure: true, maxAge: 365 * 86_400 },
});

/** A page's words in both languages; the Japanese must have every entry that the English has. */
export function wording<Words>(en: Words, ja: NoInfer<Words>): (page: { var: { language: Language } }) => Words {
  return (page) => (page.var.language === "ja" ? ja : en);
}
