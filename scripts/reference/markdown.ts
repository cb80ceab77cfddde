export const code = (text: unknown): string => `\`${text}\``;

/** Turns a line of help text into a sentence. */
export const sentence = (text: string): string =>
  text.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");

export function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n");
}

export function page(title: string, ...blocks: string[]): string {
  const notice = "<!-- `npm run docs` writes this page from the source, with scripts/reference. Do not edit it. -->";
  return `${[`# ${title}`, notice, ...blocks].join("\n\n")}\n`;
}
