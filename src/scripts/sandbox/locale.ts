// Formats and compares for a script with the host's Intl. guest/locale.js is the other side.

type Format = (first: string, second: string) => string | number;
type DateOptions = Intl.DateTimeFormatOptions;

export const MAX_LOCALE_REQUEST_LENGTH = 20_000;

// The WebAssembly cannot count the host's work, so it is charged in fuel that takes about as long.
const CALL_FUEL = 1000;
const CHARACTER_FUEL = 5;
const NEW_FORMAT_FUEL = 1_000_000;
// The memory of a format is outside the script's cap, and is freed late.
const MAX_FORMATS = 200;

const DATE_PARTS = ["weekday", "year", "month", "day", "dateStyle"];
const TIME_PARTS = ["dayPeriod", "hour", "minute", "second", "fractionalSecondDigits", "timeStyle"];
const DATE: DateOptions = { year: "numeric", month: "numeric", day: "numeric" };
const TIME: DateOptions = { hour: "numeric", minute: "numeric", second: "numeric" };

/** For each method of a Date: the parts that it shows, unless the options name one of `unless`. */
const DATE_DEFAULTS: Record<string, { parts: DateOptions; unless: string[] }> = {
  date: { parts: DATE, unless: DATE_PARTS },
  time: { parts: TIME, unless: TIME_PARTS },
  dateTime: { parts: { ...DATE, ...TIME }, unless: [...DATE_PARTS, ...TIME_PARTS] },
};

function createFormat(settings: string): Format {
  const [method, givenLocales, givenOptions] = JSON.parse(settings);
  // The host's own locale must not show through where the script names none, or one that is unknown.
  const locales = [givenLocales ?? [], "en-US"].flat();
  const options = givenOptions ?? {};
  if (method === "compare") return new Intl.Collator(locales, options).compare;
  if (method === "number") {
    const { format } = new Intl.NumberFormat(locales, options);
    return (digits) => format(/^-?\d+$/.test(digits) ? BigInt(digits) : Number(digits));
  }
  const { parts, unless = [] } = DATE_DEFAULTS[method] ?? {};
  const defaults = unless.some((part) => options[part] !== undefined) ? {} : parts;
  const { format } = new Intl.DateTimeFormat(locales, { timeZone: "UTC", ...defaults, ...options });
  return (time) => (time === "NaN" ? "Invalid Date" : format(Number(time)));
}

/** The formats of one script. */
export class LocaleFormats {
  readonly #formats = new Map<string, Format | undefined>();

  /** `request` is JSON. The answer is undefined where Intl refuses the locale or the options. */
  apply(request: string): { answer?: string | number; fuel: number } {
    let fuel = CALL_FUEL + request.length * CHARACTER_FUEL;
    try {
      const [method, locales, options, first, second] = JSON.parse(request);
      const settings = JSON.stringify([method, locales, options]);
      if (!this.#formats.has(settings)) {
        if (this.#formats.size >= MAX_FORMATS) return { fuel: Number.POSITIVE_INFINITY };
        fuel += NEW_FORMAT_FUEL;
        // Settings that Intl refuses count against the limit too.
        this.#formats.set(settings, undefined);
        this.#formats.set(settings, createFormat(settings));
      }
      return { answer: this.#formats.get(settings)?.(String(first), String(second)), fuel };
    } catch {
      return { fuel };
    }
  }
}
