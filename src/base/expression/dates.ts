// Dates are text, and their order as text is right only while they are all written in one way.

const MAX_DATE_LENGTH = 35;
const YEAR_FIRST = /^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[T ](\d\d:[\d:.]+)(Z|[+-]\d\d:?\d\d)?)?$/;
const COMPACT = /^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)$/;
const YEAR_LAST = /^(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?:,? (\d\d?:.+))?$/;
const NAMED_MONTH = /^(?:[a-z]{3},? )?(?:(\d\d?)[ -])?([a-z]{3})[a-z]*[ -](?:(\d\d?),? )?(\d{4})(?:,? (\d\d?:.+))?$/i;
const CLOCK = /^(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?$/;
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");

/** `days` holds each reading of the date. There are two where the month and the day could be either way round. */
function readDate(text: string): { days: number[]; time?: string; zone?: string } | undefined {
  if (text.length > MAX_DATE_LENGTH || !/\d{4}/.test(text)) return undefined;
  const dayOf = (year: unknown, month: unknown, day: unknown) =>
    Number(year) * 10_000 + Number(month) * 100 + Number(day);
  const usual = YEAR_FIRST.exec(text) ?? COMPACT.exec(text);
  if (usual) return { days: [dayOf(usual[1], usual[2], usual[3])], time: usual[4], zone: usual[5] };
  const [, a, b, year, time] = YEAR_LAST.exec(text) ?? [];
  if (year) return { days: [dayOf(year, a, b), dayOf(year, b, a)].filter((day) => day % 10_000 < 1300), time };
  const named = NAMED_MONTH.exec(text);
  const month = MONTHS.indexOf(named?.[2]?.toLowerCase() ?? "") + 1;
  return named && month ? { days: [dayOf(named[4], month, named[1] ?? named[3] ?? 1)], time: named[5] } : undefined;
}

export const isDate = (value: unknown): boolean => typeof value === "string" && readDate(value) !== undefined;

/** Whether the month and the day could be either way round, as in `01/02/2026`. */
export const hasTwoReadings = (text: string): boolean => new Set(readDate(text)?.days).size > 1;

function exists(day: number): boolean {
  const date = new Date(Date.UTC(Math.floor(day / 10_000), (Math.floor(day / 100) % 100) - 1, day % 100));
  return date.getUTCDate() === day % 100;
}

/** Milliseconds, or NaN. `Date.parse` alone takes 30 February for a day in March, and `Net 12` for one in 2001. */
export function timeOf(text: string): number {
  const isReal = readDate(text)?.days.some(exists) ?? /\d{4}|\d+\D+\d/.test(text);
  return isReal ? Date.parse(text) : Number.NaN;
}

function secondsOf(time: string): number {
  const [, hours, minutes, seconds = 0] = CLOCK.exec(time) ?? [];
  return Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
}

/** The order of two texts as dates: -1, 0 or 1. A day without a time equals any time on it. */
export function compareDates(a: string, b: string): number | undefined {
  const left = readDate(a);
  const right = left && readDate(b);
  if (!left || !right) return undefined;
  if (left.zone && right.zone && left.zone !== right.zone) {
    const difference = Date.parse(a) - Date.parse(b);
    return Number.isNaN(difference) ? undefined : Math.sign(difference);
  }
  const [order, other] = [0, -1].map((reading) =>
    Math.sign(Number(left.days.at(reading)) - Number(right.days.at(reading))),
  );
  if (order !== other) return undefined;
  if (order !== 0 || !left.time || !right.time) return order;
  const seconds = secondsOf(left.time) - secondsOf(right.time);
  return Number.isNaN(seconds) ? undefined : Math.sign(seconds);
}
