const QUARTER_HOUR_MS = 900_000;
const DAY_MS = 86_400_000;

const formats = new Map<string, Intl.DateTimeFormat>();

function formatFor(timeZone: string): Intl.DateTimeFormat {
  // This locale writes Tokyo's zone as JST, and most others as an offset, which a reader of any language can use.
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat("ja-JP", {
      timeZone,
      timeZoneName: "short",
      year: "numeric",
      month: "2-digit",
      day: "2-digit",
      hour: "2-digit",
      minute: "2-digit",
      hourCycle: "h23",
    });
  formats.set(timeZone, format);
  return format;
}

export function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(formatFor(timeZone));
  } catch {
    return false;
  }
}

/** Such as `2026-04-01 09:00 JST`. */
export function formatTime(time: number, timeZone: string): string {
  const parts = formatFor(timeZone).formatToParts(time);
  const { year, month, day, hour, minute, timeZoneName } = Object.fromEntries(
    parts.map(({ type, value }) => [type, value]),
  );
  return `${year}-${month}-${day} ${hour}:${minute} ${timeZoneName}`;
}

/** Whether the text is a real date, written as `2026-04-01`. */
export const isDay = (text: string): boolean =>
  /^[12]\d{3}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) === true;

/** The first instant of a date in a zone. It is searched for, because a change of the clocks can skip midnight. */
function startOfDay(utcMidnight: number, timeZone: string): number {
  const day = new Date(utcMidnight).toISOString().slice(0, 10);
  let [before, after] = [utcMidnight - DAY_MS, utcMidnight + DAY_MS];
  while (after - before > QUARTER_HOUR_MS) {
    const middle = before + Math.floor((after - before) / QUARTER_HOUR_MS / 2) * QUARTER_HOUR_MS;
    if (formatTime(middle, timeZone) < day) before = middle;
    else after = middle;
  }
  return after;
}

/** When a date begins and ends in a zone, in epoch milliseconds. */
export function dayRange(day: string, timeZone: string): { start: number; end: number } {
  const utcMidnight = Date.parse(day);
  return { start: startOfDay(utcMidnight, timeZone), end: startOfDay(utcMidnight + DAY_MS, timeZone) };
}
