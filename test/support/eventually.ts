import { vi } from "vitest";

/** Repeats `check` until it stops throwing. Only a failing test waits for the limit, so it suits the slowest machine. */
export const eventually = (check, interval = 100) => vi.waitFor(check, { timeout: 60_000, interval });
