import { UserError } from "../base/user-error.ts";

/** Replaces control characters in untrusted text, so that it cannot send escape sequences to the terminal. */
export const printable = (text: string): string => text.replace(/\p{C}/gu, "?");

/** Quotes text where needed, so that a printed command can be pasted into a shell. */
export const shellWord = (text: string): string =>
  /^[\w@:/.+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

export const isInteractive = (): boolean => process.stdin.isTTY === true && process.stdout.isTTY === true;

/** Returns a prompt's answer, or ends the command if the user cancelled, which the prompt reports as a symbol. */
export async function requireAnswer<T>(prompt: Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await prompt;
  if (typeof answer === "symbol") throw new UserError("Cancelled. Nothing was changed.");
  return answer as Exclude<T, symbol>;
}
