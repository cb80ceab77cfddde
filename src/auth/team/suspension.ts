import { namesOnePerson, normalizeLine } from "../../config/members.ts";
import { directory, userState } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { ListedPerson } from "../../state/objects/directory.ts";
import { removeAllTokens } from "../credentials/links.ts";
import { OWNER_ID, USER_ID, userIdOf } from "../identity/people.ts";
import { RefusedChange, recordChange } from "./change.ts";
import { checkAddress, parseLine } from "./lines.ts";

/**
 * Finds whom an id or a line names, and the lines under which to suspend them. An address can name one person at several
 * providers, or someone who has not signed in yet. The subject is always included, because an address can change.
 */
async function resolve(gateway: Gateway, who: string): Promise<{ people: ListedPerson[]; lines: string[] }> {
  const isId = USER_ID.test(who) && who !== OWNER_ID;
  const line = isId ? undefined : parseLine(gateway.manifest.config, who);
  if (line && !namesOnePerson(line)) throw new RefusedChange({ reason: "not_one_person", name: line });
  const [, provider, subject] = /^([^:]+):(.+)$/.exec(line ?? "") ?? [];
  const userId = provider && subject ? await userIdOf({ provider, subject }) : who;
  const people: ListedPerson[] = await directory(gateway.env).peopleNamed(userId, line);
  if (!line && people.length === 0) throw new RefusedChange({ reason: "unknown_person", name: who });
  const subjects = people.map(({ profile }) => `${profile.provider}:${profile.subject}`);
  const addresses = people
    .flatMap(({ profile }) => (profile.email ? normalizeLine(profile.email) : []))
    .filter(namesOnePerson);
  return { people, lines: [...new Set([...(line ? [line] : []), ...subjects, ...addresses])] };
}

/** The people whom `resolve` found, and the same person at other providers, whom their address names. */
async function everyIdentity(gateway: Gateway, { people, lines }: Awaited<ReturnType<typeof resolve>>) {
  const all = new Map(people.map((person) => [person.userId, person]));
  for (const address of lines.filter((line) => !line.includes(":")))
    for (const person of await directory(gateway.env).peopleNamed("", address)) all.set(person.userId, person);
  return [...all.values()];
}

async function endAccess(gateway: Gateway, person: ListedPerson): Promise<void> {
  const state = userState(gateway.env, person.userId);
  await Promise.all([state.connections.removeAll(), state.account.endSessions()]);
  await state.drafts.endOpen();
  await removeAllTokens(gateway, person, person.profile.provider);
}

export async function suspend(gateway: Gateway, who: string): Promise<{ name: string; known: boolean }> {
  const found = await resolve(gateway, who);
  const name = found.people[0]?.name ?? found.lines[0] ?? who;
  if (found.people.length === 0) checkAddress(gateway.manifest.config, name);
  const affected = await directory(gateway.env).suspend(found.lines);
  await recordChange(
    gateway,
    { event: "person_suspended", subject: name, fields: { lines: found.lines.join(", ") } },
    affected,
  );
  for (const person of await everyIdentity(gateway, found)) await endAccess(gateway, person);
  return { name, known: found.people.length > 0 };
}

export async function restore(gateway: Gateway, who: string): Promise<{ name: string }> {
  const found = await resolve(gateway, who);
  const name = found.people[0]?.name ?? found.lines[0] ?? who;
  const { suspended } = await directory(gateway.env).admissions.all();
  if (!found.lines.some((line) => suspended.includes(line))) throw new RefusedChange({ reason: "not_suspended", name });
  // A crash may have cut the suspension short, and restoring must revive nothing.
  for (const person of await everyIdentity(gateway, found))
    if (person.admission.suspended) await endAccess(gateway, person);
  const affected = await directory(gateway.env).restore(found.lines);
  await recordChange(gateway, { event: "person_restored", subject: name }, affected);
  return { name };
}
