import { own } from "../../base/json.ts";
import { directory, userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { ListedPerson } from "../../state/objects/directory.ts";
import { signsInAtProvider } from "../../state/stores/account.ts";
import type { Connection } from "../../state/stores/connections.ts";
import type { SignInStatus } from "../../state/stores/sign-in.ts";
import { isAdmitted, rolesOf } from "../identity/people.ts";
import { hasEnded } from "../identity/sign-in-status.ts";

export interface PersonOverview extends ListedPerson {
  state: "active" | "sign-in ended" | "suspended" | "not admitted";
  /** Their own roles, and those that their agent tokens name. */
  roles: string[];
  connections: Connection[];
  /** Their last sign-in, or the last use of a connection that they still have. */
  lastUsedAt?: number;
}

export async function overviewOf(
  { env, manifest: { config } }: Gateway,
  person: ListedPerson,
): Promise<PersonOverview> {
  const { profile, admission, signedInAt } = person;
  const state = userState(env, person.userId);
  const [connections, signIn]: [Connection[], SignInStatus | undefined] = await Promise.all([
    state.connections.list(),
    signsInAtProvider(profile) ? state.signIn.status(profile.provider) : undefined,
  ]);
  const whenAdmitted = hasEnded(config, signIn) ? "sign-in ended" : "active";
  const tokenRoles = connections.flatMap(({ roles = [] }) => roles).filter((role) => own(config.roles, role));
  return {
    ...person,
    state: isAdmitted(config, profile, admission) ? whenAdmitted : admission.suspended ? "suspended" : "not admitted",
    roles: [...new Set([...rolesOf(config, profile, admission), ...tokenRoles])],
    connections,
    lastUsedAt: Math.max(signedInAt ?? 0, ...connections.map(({ usedAt = 0 }) => usedAt)) || undefined,
  };
}

/** One page of people. It costs two calls for each person on the page, however many there are in all. */
export async function findPeople(
  gateway: Gateway,
  { role, ...query }: { text?: string; role?: string; suspended?: boolean; offset?: number },
): Promise<{ people: PersonOverview[]; total: number }> {
  const members = own(gateway.manifest.config.roles, role ?? "")?.members ?? [];
  const found = await directory(gateway.env).findPeople({ ...query, role: role ? { name: role, members } : undefined });
  const people = await Promise.all(found.people.map((person: ListedPerson) => overviewOf(gateway, person)));
  return { people, total: found.total };
}
