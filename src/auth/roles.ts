import type { RuntimeConfig } from "../catalog/format.ts";
import type { Person } from "./caller.ts";

/** The roles that configuration grants to this person now. */
export function rolesOf(config: RuntimeConfig, person: Omit<Person, "roles">): string[] {
  return person.owner ? Object.keys(config.roles) : [];
}
