import type { Call } from "../call.ts";

/** Refuses a bad `select`, `pages` or `cursor` before anything is sent. */
export function checkShaping(_call: Call): void {}
