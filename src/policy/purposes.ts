/** The checks of the access decision. */
export type Check =
  | "server"
  | "deniedWrite"
  | "readOnly"
  | "scope"
  | "role"
  | "tokenApiScopes"
  | "accountApiScopes"
  | "tenant"
  | "arguments";

/**
 * Why the gateway asks for access on its own account, and the checks that each purpose skips. This is the whole list
 * of exceptions: an agent's call has no purpose and skips nothing.
 */
export const SKIPPED_CHECKS = {
  /** Lists the caller's own tenants. Every other call needs that list, however narrow the caller's rights are. */
  membership: ["server", "scope", "role", "tokenApiScopes", "accountApiScopes", "arguments"],
  /** Tries a key that a person has just entered. The data is shown to nobody. */
  key_check: ["server", "scope", "role", "arguments"],
  /** Finds out whether data has changed, or whether a write took effect. The data is shown to nobody. */
  comparison: ["server", "scope", "role", "arguments"],
  /** Reads data that a page will show or a write will carry, so the caller must be allowed to read it themselves. */
  display: [],
  /** Shows a write that was made earlier. Denying an operation stops new writes and does not hide old ones. */
  history: ["deniedWrite"],
} as const satisfies Record<string, Check[]>;

export type Purpose = keyof typeof SKIPPED_CHECKS;
