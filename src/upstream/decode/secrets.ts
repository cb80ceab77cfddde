import { LRUCache } from "lru-cache";
import { toHex, utf8 } from "../../base/bytes.ts";

export const REDACTED = "[redacted]";

// A shorter secret would be found in ordinary text.
const MIN_SECRET_LENGTH = 4;
const MIN_BASE64_LENGTH = 8;
const MIN_HEX_LENGTH = 16;
/** The most characters that one byte takes in any encoding below, as in `&#x002F;`. */
const MAX_EXPANSION = 8;

const ENTITIES: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos" };
/** What forms and URL-safe base64 write in place of a character. */
const SUBSTITUTES: Record<string, string> = { " ": "\\+", "+": "[ -]", "/": "_" };

/** One text to look for. Encodings leave letters and digits alone, so a reply without `anchor` needs no closer look. */
interface Needle {
  text: string;
  anchor: string;
  pattern?: RegExp;
}

const hex = (number: number, digits: number) =>
  number
    .toString(16)
    .padStart(digits, "0")
    .replace(/[a-f]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);

/** Matches a character as it is, or escaped for a URL (once or twice), for JSON, or for HTML and XML. */
function characterPattern(character: string): string {
  if (/[a-z\d]/i.test(character)) return character;
  const codePoint = character.codePointAt(0) ?? 0;
  const units = character.split("").map((unit) => unit.charCodeAt(0));
  const forms = [
    Array.from(utf8(character), (byte) => `%(?:25)?${hex(byte, 2)}`).join(""),
    units.map((unit) => `\\\\u${hex(unit, 4)}`).join(""),
    `&#0{0,3}${codePoint};`,
    `&#[xX]0{0,2}${hex(codePoint, 1)};`,
    ENTITIES[character] && `&${ENTITIES[character]};`,
    `\\\\{0,3}${units.map((unit) => `\\u${unit.toString(16).padStart(4, "0")}`).join("")}`,
    SUBSTITUTES[character],
  ];
  return `(?:${forms.filter(Boolean).join("|")})`;
}

/** The base64 digits that depend only on the secret, for each of the three offsets that it can have in longer data. */
function base64Forms(secret: string): string[] {
  const bytes = String.fromCharCode(...utf8(secret));
  const forms = [0, 1, 2].map((offset) =>
    btoa("\0".repeat(offset) + bytes).slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  return forms.filter(({ length }) => length >= MIN_BASE64_LENGTH);
}

function hexForms(secret: string): string[] {
  const digits = toHex(utf8(secret));
  return digits.length >= MIN_HEX_LENGTH ? [digits, digits.toUpperCase()] : [];
}

/** What is still the whole secret after an upstream has tidied it: without base64's padding, or hex in one case. */
function tidiedForms(secret: string): string[] {
  if (secret.length < MIN_HEX_LENGTH) return [];
  if (/^[a-f\d-]+$/i.test(secret)) return [secret.toLowerCase(), secret.toUpperCase()];
  return [secret.replace(/={1,2}$/, "")];
}

const longestRun = (text: string) =>
  text.split(/[^a-z\d]+/i).reduce((longest, run) => (run.length > longest.length ? run : longest));

// Preparing the search for a long token costs more than scanning a small reply.
const needlesBySecrets = new LRUCache<string, Needle[]>({ max: 200 });

/** The longest comes first, so that a secret inside another leaves no part of that one behind. */
function needlesFor(secrets: string[]): Needle[] {
  const key = secrets.join("\0");
  const cached = needlesBySecrets.get(key);
  if (cached) return cached;
  const usable = secrets.filter(({ length }) => length >= MIN_SECRET_LENGTH);
  const forms = [tidiedForms, base64Forms, hexForms].flatMap((formsOf) => usable.flatMap(formsOf));
  const needles = [...new Set([...usable, ...forms])]
    .sort((a, b) => b.length - a.length)
    .map((text) => ({ text, anchor: longestRun(text) }));
  needlesBySecrets.set(key, needles);
  return needles;
}

function removeNeedle(text: string, needle: Needle): string {
  if (!text.includes(needle.anchor)) return text;
  needle.pattern ??= new RegExp(Array.from(needle.text, characterPattern).join(""), "g");
  return text.replace(needle.pattern, REDACTED);
}

/** Replaces each secret, whether it is plain, in base64 or hex, or escaped for a URL, JSON, HTML or XML. */
export function redact(text: string, secrets: string[]): string {
  // In workerd, one pattern for all anchors is slower than a search for each, which skips a whole anchor at a time.
  return secrets.length === 0 ? text : needlesFor(secrets).reduce(removeNeedle, text);
}

/** A file cannot be edited, so one that holds a secret is withheld. */
export function holdsSecret(bytes: Uint8Array, secrets: string[]): boolean {
  if (secrets.length === 0) return false;
  const text = new TextDecoder("latin1").decode(bytes);
  return redact(text, secrets) !== text;
}

/** How many bytes of a stream to hold back, so that a secret that spans two chunks is still found. */
export const maxEncodedLength = (secrets: string[]): number =>
  (needlesFor(secrets)[0]?.text.length ?? 0) * MAX_EXPANSION;
