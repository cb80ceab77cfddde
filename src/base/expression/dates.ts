// Dates are text, and their order as text is right only while they are all written in one way.

const MAX_DATE_LENGTH = 35;
const YEAR_FIRST = /^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[T ](\d\d:[\d:.]+)(Z|[+-]\d\d:?\d\d)?)?$/;
const COMPACT = /^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)$/;
const YEAR_LAST = /^(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?:,? (\d\d?:.+))?$/;
const NAMED_MONTH = /^(?:[a-z]{3},? )?(?:(\d\d?)[ -])?([a-z]{3})[a-z]*[ -](?:(\d\d?),? )?(\d{4})(?:,? (\d\d?:.+))?$/i;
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
  return order !== other || (order === 0 && left.time && right.time) ? undefined : order;
}
