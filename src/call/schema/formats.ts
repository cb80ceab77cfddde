import { z } from "zod";
import { isNumeric, own, textOf } from "../../base/json.ts";

const MAX_FORMATTED_LENGTH = 10_000;

const passes = (schema: z.ZodType) => (text: string) => schema.safeParse(text).success;
const isDate = passes(z.iso.date());
const TIME = /^([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?(Z|[+-]\d\d:\d\d)?$/i;

// Unknown formats are annotations. A time without a zone passes, because many APIs that say date-time want just that.
const TEXT_FORMATS: Record<string, (text: string) => boolean> = {
  date: isDate,
  "date-time": (text) => isDate(text.slice(0, 10)) && /[T ]/i.test(text.charAt(10)) && TIME.test(text.slice(11)),
  time: (text) => TIME.test(text),
  duration: passes(z.iso.duration()),
  email: (text) => /^[^\s@]+@[^\s@]+$/.test(text),
  uuid: passes(z.guid()),
  uri: (text) => URL.canParse(text),
  url: (text) => URL.canParse(text),
  hostname: (text) => /^[\w-]{1,63}(\.[\w-]{1,63})*\.?$/.test(text),
  ipv4: passes(z.ipv4()),
  ipv6: passes(z.ipv6()),
};

const INTEGER_BITS: Record<string, bigint> = { int32: 31n, int64: 63n };

export function fitsFormat(format: string, value: unknown): boolean {
  const check = own(TEXT_FORMATS, format);
  if (typeof value === "string") return !check || (value.length <= MAX_FORMATTED_LENGTH && check(value));
  const bits = own(INTEGER_BITS, format);
  if (!bits || !isNumeric(value) || !/^-?\d+$/.test(textOf(value))) return true;
  const integer = BigInt(textOf(value));
  return integer >= -(1n << bits) && integer < 1n << bits;
}
