// Finds what JavaScript makes of a missing value inside text, as in "undefined Ltd" or "NaN%". No schema refuses those.

const NOT_A_VALUE = /(?<![A-Za-z])(?:NaN|Infinity|Invalid Date)(?![A-Za-z])|\[object \w+\]/g;
// These patterns run over compact JSON, where a null between punctuation is the value, and not text.
const MISSING = /undefined|(?<![A-Za-z])(?:(?<![:,[])null|null(?![,}\]]))(?![A-Za-z])/g;
// As in 110.00000000000001, which is 100 * 1.1.
const UNROUNDED = /\d\.\d*(?:0{9}|9{9})\d{1,3}(?!\d)/g;

/** A return value may well have a group named "null", and a read's unrounded number changes no record. */
const PATTERNS = {
  result: [NOT_A_VALUE],
  text: [NOT_A_VALUE, MISSING],
  write: [NOT_A_VALUE, MISSING, UNROUNDED],
};

const MAX_KNOWN = 10_000;
const CONTEXT_LENGTH = 3;

export class AccidentalText {
  /** The matches in what the script was given. It may pass those on. */
  readonly #known = new Set<string>();
  #code = "";

  noteCode(code: string): void {
    this.#code = code.replace(/['`]/g, '"');
  }

  noteGiven(json: string): void {
    const inList = `[${json}]`;
    for (const pattern of PATTERNS.write)
      for (const [text] of inList.matchAll(pattern)) if (this.#known.size < MAX_KNOWN) this.#known.add(text);
  }

  /** Whether the script's author wrote this match, judged by the few characters around it in its string. */
  #isInCode(json: string, { 0: text, index }: RegExpExecArray): boolean {
    const before = json.slice(Math.max(0, index - CONTEXT_LENGTH), index).replace(/.*"/, '"');
    const after = json.slice(index + text.length, index + text.length + CONTEXT_LENGTH).replace(/".*/, '"');
    return this.#code.includes(/^\d/.test(text) ? text : `${before}${text}${after}`);
  }

  /** A warning about a value that the script made. `subject` names it, as in "The return value". */
  warningFor(value: unknown, subject: string, use: keyof typeof PATTERNS): string | undefined {
    const json = JSON.stringify([value ?? null]);
    for (const pattern of PATTERNS[use]) {
      const match = json.matchAll(pattern).find((each) => !this.#known.has(each[0]) && !this.#isInCode(json, each));
      if (match && pattern === UNROUNDED) return `${subject} has a decimal that was calculated and not rounded.`;
      if (match)
        return `${subject} has "${match[0].slice(0, 30)}" in its text, so a value was missing or of the wrong type.`;
    }
    return undefined;
  }
}
