/** A document's Markdown or HTML as one line of plain text. */
export function plainText(text = ""): string {
  return text
    .replace(
      /<h\d[^<>]*>[^<>]*<\/h\d>|<\/?(?:a|b|br|code|div|em|i|img|li|ol|p|small|span|strong|table|tbody|t[dhr]|ul)\b[^<>]*>/gi,
      " ",
    )
    .replace(/\[([^[\]]*)\]\([^()]*\)/g, "$1")
    .replace(/\*\*|`|^#+ |^> (?:\[!\w+\])?/gm, "")
    .replace(/\s+/g, " ")
    .trim();
}

/** Shortens text to at most `length` characters, at the end of a sentence if possible. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  const sentences = /^.{8,}(?:(?<!e\.g|i\.e)\.(?= )|。)/s.exec(text.slice(0, length + 1))?.[0];
  return sentences ?? `${text.slice(0, length - 1).replace(/ [!-~]*$|[\ud800-\udbff]$/, "")}…`;
}

/** Estimates model tokens: one for every three ASCII characters, and one for each other character. */
export function estimateTokens(text: string): number {
  const wide = text.replace(/[ -~]+/g, "").length;
  return Math.ceil(wide + (text.length - wide) / 3);
}
