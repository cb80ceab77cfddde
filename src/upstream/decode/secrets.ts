export const REDACTED = "[redacted]";

// A shorter one would be found in ordinary text.
const MIN_SECRET_LENGTH = 4;

const spellings = new WeakMap<string[], string[]>();

/** Each secret as it is, and as a URL or JSON would write it. The longest first, so that none leaves a part behind. */
export function spellingsOf(secrets: string[]): string[] {
  const known = spellings.get(secrets);
  if (known) return known;
  const all = secrets
    .filter(({ length }) => length >= MIN_SECRET_LENGTH)
    .flatMap((secret) => [
      secret,
      encodeURIComponent(secret),
      String(new URLSearchParams({ s: secret })).slice(2),
      JSON.stringify(secret).slice(1, -1),
    ]);
  const distinct = [
    ...new Set(all.flatMap((text) => [text, text.replace(/%[\dA-F]{2}/g, (hex) => hex.toLowerCase())])),
  ].sort((a, b) => b.length - a.length);
  spellings.set(secrets, distinct);
  return distinct;
}

export const redact = (text: string, secrets: string[]): string =>
  spellingsOf(secrets).reduce((clean, secret) => clean.replaceAll(secret, REDACTED), text);

/** A file cannot be edited, so one that holds a secret is withheld. */
export const holdsSecret = (bytes: Uint8Array, secrets: string[]): boolean => {
  const text = secrets.length > 0 ? new TextDecoder("latin1").decode(bytes) : "";
  return spellingsOf(secrets).some((secret) => text.includes(secret));
};
