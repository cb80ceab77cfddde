/** What a line of `signIn.allow` or of a role's `members` is matched against. */
export interface Member {
  provider: string;
  subject: string;
  email?: string;
  groups: string[];
  sponsorId?: string;
}

// Unicode case folding would let "K" (the Kelvin sign) pass for "k".
const fold = (address: string) => address.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

function matchesAddress(line: string, email: string | undefined): boolean {
  if (email === undefined) return false;
  const [wanted, address] = [fold(line), fold(email)];
  return wanted.startsWith("*@") ? address.endsWith(wanted.slice(1)) : address === wanted;
}

/** Whether a line of `signIn.allow` or of a role's members names this person. A service identity is not `anyone`. */
export function matchesMember(line: string, person: Member): boolean {
  if (line === "anyone") return person.sponsorId === undefined;
  const colon = line.indexOf(":");
  if (colon < 0) return matchesAddress(line, person.email);
  const [kind, value] = [line.slice(0, colon), line.slice(colon + 1)];
  if (kind === "group" || kind === `group@${person.provider}`) return person.groups.includes(value);
  return kind === person.provider && (value === "*" || value === person.subject);
}

/** A line that names this person and nobody else. */
export function memberLine({ provider, subject, email }: Member): string {
  return email !== undefined && /^[^\s@:*]+@[^\s@:*]+$/.test(email) ? fold(email) : `${provider}:${subject}`;
}

/** Addresses match in any case, so each is stored in one. */
export const normalizeLine = (line: string): string => (line.includes(":") ? line.trim() : fold(line.trim()));

export const namesOnePerson = (line: string): boolean => !/^(anyone$|\*@|group(@[^:]+)?:|[^:]+:\*$)/.test(line);
