import { sha256 } from "../../base/bytes.ts";
import type { RuntimeConfig } from "../../catalog/format.ts";
import { directory, userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { LoadedAccount } from "../../state/objects/user.ts";
import type { Profile } from "../../state/stores/account.ts";
import type { Connection } from "../../state/stores/connections.ts";
import type { KnownUser } from "../../state/stores/people.ts";
import { signsIn } from "../credentials/kinds.ts";
import type { Caller, Person } from "./caller.ts";
import { matchesMember } from "./members.ts";

export const OWNER_ID = "owner";
export const OWNER: Profile = { name: "owner", provider: "monban", subject: "owner", groups: [], claims: {} };
export const USER_ID = /^(owner|[\da-f]{32})$/;

const isOwner = ({ provider }: Profile) => provider === OWNER.provider;

export const serviceProfile = (name: string): Profile => ({
  name,
  provider: "service",
  subject: name,
  groups: [],
  claims: {},
  sponsorId: OWNER_ID,
});

async function userIdOf(profile: Profile): Promise<string> {
  return isOwner(profile) ? OWNER_ID : (await sha256(`${profile.provider}\n${profile.subject}`)).slice(0, 32);
}

export function isAdmitted(config: RuntimeConfig, profile: Profile): boolean {
  if (isOwner(profile) || profile.sponsorId) return true;
  return (
    signsIn(config.credentials[profile.provider]) && config.signIn.allow.some((line) => matchesMember(line, profile))
  );
}

export function rolesOf({ roles }: RuntimeConfig, profile: Profile): string[] {
  return Object.keys(roles).filter(
    (name) => isOwner(profile) || roles[name]?.members.some((line) => matchesMember(line, profile)),
  );
}

function personFrom(config: RuntimeConfig, userId: string, { profile, links }: LoadedAccount): Person | undefined {
  if (!isAdmitted(config, profile)) return undefined;
  return { ...profile, userId, owner: isOwner(profile), roles: rolesOf(config, profile), links };
}

function callerFrom(config: RuntimeConfig, person: Person, connection: Connection): Caller {
  const {
    id: connectionId,
    client,
    scopes,
    servers,
    tenant,
    apiScopes,
    expiresAt,
    roles: named = [],
    reaches = {},
  } = connection;
  const everyService = person.owner || (connection.roleless === true && person.roles.length === 0);
  const roles = [...new Set([...person.roles, ...named.filter((name) => Object.hasOwn(config.roles, name))])];
  const links = person.links.filter(({ credential, reach }) => reaches[credential]?.includes(reach) ?? true);
  return { ...person, roles, links, connectionId, client, scopes, servers, tenant, apiScopes, expiresAt, everyService };
}

/** A person as they stand now, read past every cache; undefined where they are unknown or no longer admitted. */
export async function loadPerson(
  { env, manifest }: Gateway,
  userId: string,
  epoch?: string,
): Promise<Person | undefined> {
  const standing = USER_ID.test(userId) ? await userState(env, userId).loadAccount() : undefined;
  return standing && standing.epoch === (epoch ?? standing.epoch)
    ? personFrom(manifest.config, userId, standing)
    : undefined;
}

/** The same for one of their connections; undefined where it was revoked or has expired. */
export async function loadCaller(
  { env, manifest: { config } }: Pick<Gateway, "env" | "manifest">,
  userId: string,
  connectionId: string,
  hash?: string | null,
): Promise<Caller | undefined> {
  const standing = USER_ID.test(userId) ? await userState(env, userId).loadAccount(connectionId, hash) : undefined;
  const person = standing && personFrom(config, userId, standing);
  return person && standing.connection && callerFrom(config, person, standing.connection);
}

/** A person at a page, who is no client and calls no tool. */
export function pageCaller(person: Person): Caller {
  return { ...person, connectionId: "page", client: "page", scopes: [], expiresAt: 0, everyService: person.owner };
}

/** Stores who someone is, and returns their id with the epoch of their sessions. */
export async function enrol({ env }: Gateway, profile: Profile): Promise<{ userId: string; epoch: string }> {
  const userId = await userIdOf(profile);
  await directory(env).people.add({ userId, name: profile.name, service: profile.sponsorId !== undefined });
  return { userId, epoch: await userState(env, userId).account.save(profile) };
}

/** Everyone who has an object, service identities included. */
export async function listUsers({ env }: Gateway): Promise<KnownUser[]> {
  return await directory(env).people.list();
}
