import { UserError } from "../base/user-error.ts";

/** Others' text, without anything that a terminal would obey. */
export const printable = (text: string): string => text.replace(/\p{C}/gu, "?");

export const isInteractive = (): boolean => process.stdin.isTTY === true && process.stdout.isTTY === true;

/** A prompt's answer. Ctrl-C gives a symbol in its place. */
export async function answered<T>(prompt: Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await prompt;
  if (typeof answer === "symbol") throw new UserError("Cancelled. Nothing was changed.");
  return answer as Exclude<T, symbol>;
}
