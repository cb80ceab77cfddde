/** What one script may use. docs/scripts.md states the same numbers. */
export const LIMITS = {
  codeLength: 100_000,
  memoryBytes: 64 * 1024 * 1024,
  /** Fuel is counted by the WebAssembly itself: about one unit for each step of the interpreter. */
  fuel: 3_000_000_000,
  /** Fuel between two replies. Nothing else in the isolate runs during that time, so it is kept to a few seconds. */
  fuelAtOnce: 600_000_000,
  /** The JSON that a script has handed to the gateway and that is not yet dealt with: requests, CSV rows, its result. */
  outgoingLength: 8_000_000,
  durationMs: 10 * 60_000,
  upstreamRequests: 1000,
  /** Calls to `api` and `csv`, including those that are refused or answered from the cache. */
  calls: 5000,
  files: 100,
  logLength: 4000,
};

export type Limits = typeof LIMITS;
