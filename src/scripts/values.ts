// The host's side of the values that cross the sandbox's boundary. sandbox/guest/values.js describes the format.
import { Failure } from "../base/failure.ts";
import { exactNumber, isExactNumber, isRecord } from "../base/json.ts";

const MAX_DEPTH = 100;
const INTEGER = /^-?(0|[1-9]\d{0,999})$/;

export interface GuestValue {
  json: string;
  hasTags: boolean;
  /** A decimal had more digits than a JavaScript number holds. */
  rounded: boolean;
}

/** Encodes parsed JSON for the guest, where integers past 2^53 become BigInt. */
export function toGuest(value: unknown, marker: string): GuestValue {
  let hasTags = false;
  let rounded = false;
  const json = JSON.stringify(value ?? null, (_key, item) => {
    if (!isExactNumber(item)) return item;
    if (!INTEGER.test(item.rawJSON)) {
      rounded = true;
      return item;
    }
    hasTags = true;
    return { [marker]: "bigint", value: item.rawJSON };
  });
  return { json, hasTags, rounded };
}

export interface Decoding {
  marker: string;
  /** What a message calls the whole value, such as "the return value". */
  subject: string;
  /** `omit` treats `undefined` as JSON does. A request refuses it: a lost filter would silently widen the call. */
  undefinedValues: "omit" | "refuse";
  /** Called for an integer past 2^53 that is no BigInt. Without it one is refused, since it may be another record's id. */
  onRounded?(): void;
}

const pathText = (path: (string | number)[]) =>
  path.map((key, index) => (typeof key === "number" ? `[${key}]` : index === 0 ? key : `.${key}`)).join("");

function refuse({ subject }: Decoding, path: (string | number)[], what: string, advice = ""): never {
  const place = path.length > 0 ? `${pathText(path).slice(0, 200)} in ${subject}` : subject;
  throw new Failure("script_error", `The script is wrong: ${place} is ${what}.${advice}`);
}

function decodeTag(tagged: Record<string, unknown>, decoding: Decoding, path: (string | number)[]): unknown {
  const text = typeof tagged.value === "string" ? tagged.value : "";
  switch (tagged[decoding.marker]) {
    case "bigint":
      if (!INTEGER.test(text)) refuse(decoding, path, "an integer of over 1,000 digits");
      return Number.isSafeInteger(Number(text)) ? Number(text) : exactNumber(text);
    case "undefined":
      if (decoding.undefinedValues === "refuse")
        refuse(decoding, path, "undefined", " Give it a value, or leave the key out.");
      return undefined;
    default:
      return refuse(decoding, path, text.slice(0, 100));
  }
}

/** Replaces the tags in a value that the guest sent. Throws `script_error` for one that has no meaning outside. */
export function fromGuest(root: unknown, decoding: Decoding): unknown {
  const path: (string | number)[] = [];
  function decodeAt(key: string | number, value: unknown): unknown {
    if (path.push(key) > MAX_DEPTH)
      throw new Failure("too_large", `The script nests ${decoding.subject} over ${MAX_DEPTH} levels deep.`);
    const decoded = decode(value);
    path.pop();
    return decoded;
  }
  function decode(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item, index) => decodeAt(index, item) ?? null);
    if (isExactNumber(value) && INTEGER.test(value.rawJSON)) {
      if (!decoding.onRounded) refuse(decoding, path, "past 2^53, where a number loses digits", " Keep it a BigInt.");
      decoding.onRounded();
    }
    if (!isRecord(value)) return value;
    if (Object.hasOwn(value, decoding.marker)) return decodeTag(value, decoding, path);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, decodeAt(key, item)]));
  }
  return decode(root);
}

/** A value for a log line, where nothing is refused: each tag becomes its own text. */
export function toLogText(value: unknown, marker: string): string {
  const untag = (item: unknown) => (isRecord(item) && Object.hasOwn(item, marker) ? (item.value ?? "undefined") : item);
  const plain = untag(value);
  return typeof plain === "string" ? plain : JSON.stringify(plain, (_key, item) => untag(item));
}
