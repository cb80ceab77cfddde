// An independent model of exact arithmetic: fractions of BigInts, whose denominator is positive.

export function fraction(text) {
  const [, whole, decimals = "", exponent = "0"] = /^(-?\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/.exec(text);
  const shift = BigInt(exponent) - BigInt(decimals.length);
  const digits = BigInt(whole + decimals);
  return shift < 0n ? [digits, 10n ** -shift] : [digits * 10n ** shift, 1n];
}

const abs = (value) => (value < 0n ? -value : value);
const gcd = (a, b) => (b === 0n ? abs(a) : gcd(b, a % b));

export const floor = ([n, d]) => [n / d - (n % d < 0n ? 1n : 0n), 1n];
export const compare = ([a, b], [c, d]) => Math.sign(Number(a * d - c * b));

/** Throws a RangeError for a division by zero. */
export function calculate(operator, [a, b], [c, d]) {
  if (operator === "+") return [a * d + c * b, b * d];
  if (operator === "-") return [a * d - c * b, b * d];
  if (operator === "*") return [a * c, b * d];
  if (c === 0n) throw new RangeError("division by zero");
  if (operator === "%") return [(a * d) % (c * b), b * d];
  const quotient = c < 0n ? [-a * d, -c * b] : [a * d, c * b];
  return operator === "/" ? quotient : floor(quotient);
}

function ends([n, d]) {
  let rest = d / gcd(n, d);
  for (const factor of [2n, 5n]) while (rest % factor === 0n) rest /= factor;
  return rest === 1n;
}

/** The value as the manual says it is shown: whole if it ends, or else to 20 digits and at least two places. */
export function shown([n, d]) {
  if (ends([n, d])) return [n, d];
  let scale = 100n;
  while ((abs(n) * scale) / d < 10n ** 19n) scale *= 10n;
  return [floor([2n * n * scale + d, 2n * d])[0], scale];
}
