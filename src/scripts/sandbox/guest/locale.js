// QuickJS ignores the locale and the options of `toLocaleString` and `localeCompare`, which would put a date in the wrong
// month or names in the wrong order without a word. The host has Intl, so it does that work: see ../locale.ts.

const { localeOnHost } = globalThis;
delete globalThis.localeOnHost;

const { stringify } = JSON;

function askHost(method, locales, options, ...texts) {
  const answer = localeOnHost(stringify([method, locales, options, ...texts]));
  if (answer === undefined)
    throw new RangeError(
      `The locale or its options are not valid, or the text is too long: ${stringify([locales, options])}`,
    );
  return answer;
}

/** Asking the host is slow. Dates and codes first differ at a digit, and every locale has digits in the same order. */
function compareAtDigit(text, other) {
  let at = 0;
  while (text[at] === other[at]) at++;
  const mine = text.charCodeAt(at) - 48;
  const theirs = other.charCodeAt(at) - 48;
  return mine >= 0 && mine <= 9 && theirs >= 0 && theirs <= 9 ? Math.sign(mine - theirs) : undefined;
}

const define = (prototype, name, value) =>
  Object.defineProperty(prototype, name, { value, writable: true, configurable: true });

for (const [type, name, method] of [
  [Number, "toLocaleString", "number"],
  [BigInt, "toLocaleString", "number"],
  [Date, "toLocaleString", "dateTime"],
  [Date, "toLocaleDateString", "date"],
  [Date, "toLocaleTimeString", "time"],
])
  define(type.prototype, name, function (locales, options) {
    return askHost(method, locales, options, String(this.valueOf()));
  });

define(Array.prototype, "toLocaleString", function (locales, options) {
  return this.map((item) => item?.toLocaleString(locales, options)).join();
});

define(String.prototype, "localeCompare", function (other, locales, options) {
  const text = String(this);
  const otherText = String(other);
  if (text === otherText) return 0;
  // An option, or a locale's "-u-kn", can ask for whole numbers to be compared.
  const isPlain =
    options === undefined && (locales === undefined || (typeof locales === "string" && locales.length <= 5));
  return (isPlain && compareAtDigit(text, otherText)) || askHost("compare", locales, options, text, otherText);
});
