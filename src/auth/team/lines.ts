import type { RuntimeConfig } from "../../catalog/format.ts";
import { member } from "../../config/credentials.ts";
import { normalizeLine } from "../../config/members.ts";
import { directory } from "../../state/env.ts";
import type { Gateway } from "../../state/gateway.ts";
import { signsIn, vouchesForAddresses } from "../credentials/kinds.ts";
import { OWNER } from "../identity/people.ts";
import { RefusedChange, recordChange } from "./change.ts";

const MAX_LINE_LENGTH = 400;

/** Refuses a line that could never match anyone. */
export function parseLine(config: RuntimeConfig, given: string): string {
  const line = normalizeLine(given);
  if (line === "owner" || line.startsWith(`${OWNER.provider}:`))
    throw new RefusedChange({ reason: "owner", name: line });
  if (line.length > MAX_LINE_LENGTH || /\p{C}/u.test(line) || !member.safeParse(line).success)
    throw new RefusedChange({ reason: "bad_line", name: line.slice(0, MAX_LINE_LENGTH) });
  const provider = /^(?:group@)?([^:]+):/.exec(line)?.[1];
  const known = Object.keys(config.credentials).filter((name) => signsIn(config.credentials[name]));
  if (provider && ![...known, "group", "service"].includes(provider))
    throw new RefusedChange({ reason: "unknown_provider", name: provider, known });
  return line;
}

/** Refuses an address where every provider's addresses are ignored, since it would admit or suspend nobody. */
export function checkAddress({ credentials }: RuntimeConfig, line: string): void {
  if (line === "anyone" || line.includes(":")) return;
  const known = Object.keys(credentials).filter((name) => signsIn(credentials[name]));
  if (known.length > 0 && !known.some((name) => vouchesForAddresses(credentials[name])))
    throw new RefusedChange({ reason: "no_addresses", name: line, known });
}

function isConfigured({ signIn, roles }: RuntimeConfig, line: string): boolean {
  const lines = [...signIn.allow, ...Object.values(roles).flatMap(({ members }) => members)];
  return lines.some((each) => normalizeLine(each) === line);
}

const roleFields = (roles: string[]) => (roles.length > 0 ? { roles: roles.join(", ") } : undefined);

/** Admits whoever the line names. Roles that it already gave stay. */
export async function addLine(gateway: Gateway, given: string, roles: string[]) {
  const { config } = gateway.manifest;
  const line = parseLine(config, given);
  checkAddress(config, line);
  const known = Object.keys(config.roles);
  const unknown = roles.find((role) => !known.includes(role));
  if (unknown !== undefined) throw new RefusedChange({ reason: "unknown_role", name: unknown, known });
  const affected = await directory(gateway.env).addLine(line, roles);
  await recordChange(gateway, { event: "person_added", subject: line, fields: roleFields(roles) }, affected);
  const { lines, suspended } = await directory(gateway.env).admissions.all();
  return { line, roles: lines.find((each) => each.line === line)?.roles ?? [], suspended: suspended.includes(line) };
}

/** Removes a line that was added. With `roles`, the line stays and loses only those. */
export async function removeLine(gateway: Gateway, given: string, roles: string[]) {
  const line = normalizeLine(given);
  const configured = isConfigured(gateway.manifest.config, line);
  const added = (await directory(gateway.env).admissions.all()).lines.find((each) => each.line === line);
  if (!added) throw new RefusedChange({ reason: configured ? "in_configuration" : "not_added", name: line });
  const missing = roles.find((role) => !added.roles.includes(role));
  if (missing !== undefined) throw new RefusedChange({ reason: "role_not_given", name: missing, known: added.roles });
  const onlyRoles = roles.length > 0;
  const affected = await directory(gateway.env).removeLine(line, onlyRoles ? roles : undefined);
  const event = onlyRoles ? "role_removed" : "person_removed";
  await recordChange(gateway, { event, subject: line, fields: roleFields(onlyRoles ? roles : added.roles) }, affected);
  return { line, roles };
}
