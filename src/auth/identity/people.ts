import { sha256 } from "../../base/bytes.ts";
import type { RuntimeConfig } from "../../catalog/format.ts";
import { matchesMember, namesOnePerson } from "../../config/members.ts";
import { recordEvent } from "../../state/audit-trail.ts";
import { directory, userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { LoadedAccount } from "../../state/objects/user.ts";
import type { Admission, Profile } from "../../state/stores/account.ts";
import type { Connection } from "../../state/stores/connections.ts";
import type { KnownUser } from "../../state/stores/people.ts";
import { providerOf, signsIn } from "../credentials/kinds.ts";
import { forgetUser } from "../recent.ts";
import type { Caller, Person } from "./caller.ts";
import { hasEnded, isCheckDue, isPastGrace } from "./sign-in-status.ts";

export const OWNER_ID = "owner";
export const OWNER: Profile = { name: "owner", provider: "monban", subject: "owner", groups: [], claims: {} };
export const USER_ID = /^(owner|[\da-f]{32})$/;

const isOwner = ({ provider }: Pick<Profile, "provider">) => provider === OWNER.provider;

export const serviceProfile = (name: string): Profile => ({
  name,
  provider: "service",
  subject: name,
  groups: [],
  claims: {},
  sponsorId: OWNER_ID,
});

export async function userIdOf(profile: Pick<Profile, "provider" | "subject">): Promise<string> {
  return isOwner(profile) ? OWNER_ID : (await sha256(`${profile.provider}\n${profile.subject}`)).slice(0, 32);
}

export function isAdmitted(config: RuntimeConfig, profile: Profile, admission: Admission): boolean {
  if (isOwner(profile)) return true;
  if (admission.suspended) return false;
  if (profile.sponsorId) return true;
  const lines = [...config.signIn.allow, ...admission.lines.map(({ line }) => line)];
  return signsIn(config.credentials[profile.provider]) && lines.some((line) => matchesMember(line, profile));
}

/** One reason why a person holds a role: a line of its `members` in the configuration, or one that was added. */
export interface RoleSource {
  role: string;
  line: string;
  added: boolean;
}

export function roleSources({ roles }: RuntimeConfig, profile: Profile, admission?: Admission): RoleSource[] {
  const sources = Object.entries(roles).flatMap(([role, { members }]) => [
    ...members.map((line) => ({ role, line, added: false })),
    ...(admission?.lines ?? [])
      .filter((each) => each.roles.includes(role))
      .map(({ line }) => ({ role, line, added: true })),
  ]);
  return sources.filter(({ line }) => matchesMember(line, profile));
}

/** Without `admission`, only the roles that the configuration gives. */
export function rolesOf(config: RuntimeConfig, profile: Profile, admission?: Admission): string[] {
  if (isOwner(profile)) return Object.keys(config.roles);
  return [...new Set(roleSources(config, profile, admission).map(({ role }) => role))];
}

export function personFrom(
  config: RuntimeConfig,
  userId: string,
  { profile, admission, links, signIn }: Pick<LoadedAccount, "profile" | "admission" | "links" | "signIn">,
): Person | undefined {
  if (!isAdmitted(config, profile, admission)) return undefined;
  const roles = rolesOf(config, profile, admission);
  return { ...profile, userId, owner: isOwner(profile), roles, links, signInEnded: hasEnded(config, signIn) };
}

export function callerFrom(config: RuntimeConfig, person: Person, connection: Connection): Caller {
  const { id: connectionId, client, scopes, servers, tenant, apiScopes, expiresAt, reaches = {} } = connection;
  // Roles that were added while the gateway ran do not restrict a token that was made without a role. If they did,
  // removing one would widen the token's rights.
  const everyService = person.owner || (connection.roleless === true && rolesOf(config, person).length === 0);
  const tokenRoles = connection.roles?.filter((name) => Object.hasOwn(config.roles, name));
  const roles = [...new Set([...person.roles, ...(tokenRoles ?? [])])];
  const links = person.links.filter(({ credential, tenantId }) => reaches[credential]?.includes(tenantId) ?? true);
  const limits = { scopes, servers, tenant, apiScopes, expiresAt };
  return { ...person, ...limits, roles, tokenRoles, links, connectionId, client, everyService };
}

type Deployment = Pick<Gateway, "env" | "manifest">;

/** Loads an account, after asking the person's provider about them if that is due. */
async function loadCheckedAccount(gateway: Deployment, userId: string, connectionId?: string, hash?: string | null) {
  if (!USER_ID.test(userId)) return undefined;
  const state = userState(gateway.env, userId);
  let account: LoadedAccount | undefined = await state.loadAccount(connectionId, hash);
  if (!account?.signIn || account.admission.suspended || (connectionId && !account.connection)) return account;
  const provider = providerOf(gateway, account.profile.provider);
  if (provider && isCheckDue(gateway.manifest.config, account.signIn)) {
    await state.signIn.check(provider, account.signIn.checkedAt);
    account = await state.loadAccount(connectionId, hash);
  }
  if (!account?.signIn?.unreported) return account;
  const { profile, signIn } = account;
  // New groups can match other lines that the owner added, and only the directory knows those.
  if (signIn.unreported === "profile") await enrol(gateway, profile);
  forgetUser(userId);
  if ((await state.signIn.markReported(profile.provider)) && signIn.ended)
    await recordEvent(gateway, { event: "sign_in_ended", userId, user: profile.name, subject: profile.provider });
  return (await state.loadAccount(connectionId, hash)) as LoadedAccount | undefined;
}

const ifSignedIn = <T extends Person>(person: T | undefined) => (person?.signInEnded ? undefined : person);

/** A person as they are now, past every cache, even if their sign-in has ended. */
export async function loadAdmittedPerson(
  gateway: Gateway,
  userId: string,
  epoch?: string,
): Promise<Person | undefined> {
  const account = await loadCheckedAccount(gateway, userId);
  if (!account || account.epoch !== (epoch ?? account.epoch)) return undefined;
  // When the owner removes a member line that matches many people, each user's own copy is updated some seconds later.
  const mayLag = account.admission.lines.some(({ line }) => !namesOnePerson(line));
  const admission = mayLag ? await directory(gateway.env).admissions.of(account.profile) : account.admission;
  return personFrom(gateway.manifest.config, userId, { ...account, admission });
}

/** A person as they are now; undefined where they are unknown, no longer admitted or must sign in again. */
export const loadPerson = (...query: Parameters<typeof loadAdmittedPerson>): Promise<Person | undefined> =>
  loadAdmittedPerson(...query).then(ifSignedIn);

/** A person through one connection, from their own object alone, even if their sign-in has lately ended. */
export async function loadAdmittedCaller(
  gateway: Deployment,
  userId: string,
  connectionId: string,
  hash?: string | null,
): Promise<Caller | undefined> {
  const { config } = gateway.manifest;
  const account = await loadCheckedAccount(gateway, userId, connectionId, hash);
  if (isPastGrace(config, account?.signIn)) return undefined;
  const person = account && personFrom(config, userId, account);
  return person && account.connection && callerFrom(config, person, account.connection);
}

/** Undefined where the connection was revoked or has expired, or where the person must sign in again. */
export const loadCaller = (...query: Parameters<typeof loadAdmittedCaller>): Promise<Caller | undefined> =>
  loadAdmittedCaller(...query).then(ifSignedIn);

/** The `Caller` for a person who uses a page in a browser, and so has no connection. */
export function pageCaller(person: Person): Caller {
  return { ...person, connectionId: "page", client: "page", scopes: [], expiresAt: 0, everyService: person.owner };
}

/** Stores who someone is, and returns their id with the epoch of their sessions. */
export async function enrol(
  { env }: Pick<Gateway, "env">,
  profile: Profile,
  signedInAt?: number,
): Promise<{ userId: string; epoch: string }> {
  const userId = await userIdOf(profile);
  const admission = await directory(env).enrol(userId, profile, signedInAt);
  return { userId, epoch: await userState(env, userId).account.save(profile, admission) };
}

/** Everyone who has an object, service identities included. */
export async function listUsers({ env }: Gateway): Promise<KnownUser[]> {
  return await directory(env).people.list();
}
