// Dates are text, and their order as text is right only while they are all written in one way.

const MAX_DATE_LENGTH = 35;
const DATE = /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d:[\d:.]+)(Z|[+-]\d\d:?\d\d)?)?$/;

function readDate(text: string) {
  const match = text.length <= MAX_DATE_LENGTH && DATE.exec(text);
  if (!match) return undefined;
  const [, year, month, day, time, zone] = match;
  return { day: Number(year) * 10_000 + Number(month) * 100 + Number(day), time, zone };
}

export const isDate = (value: unknown): boolean => typeof value === "string" && readDate(value) !== undefined;

/** The order of two texts as dates: -1, 0 or 1. A day without a time equals any time on it. */
export function compareDates(a: string, b: string): number | undefined {
  const left = readDate(a);
  const right = left && readDate(b);
  if (!left || !right) return undefined;
  if (left.zone && right.zone && left.zone !== right.zone) {
    const difference = Date.parse(a) - Date.parse(b);
    return Number.isNaN(difference) ? undefined : Math.sign(difference);
  }
  return left.day === right.day && left.time && right.time ? undefined : Math.sign(left.day - right.day);
}
