import { Command } from "commander";
import { admin, gatewayAt, type RunningGateway } from "../admin.ts";
import { example, urlOption } from "../options.ts";
import { printable } from "../terminal.ts";

interface Listed {
  id?: string;
  name: string;
  identity?: string;
  roles: string[];
  state: string;
  lastUsedAt?: string;
}

const URL = "--url https://monban.example.com";
const LINE = 'An address, "*@example.com", "group:NAME", "CREDENTIAL:SUBJECT", "CREDENTIAL:*" or anyone.';
const WHO = 'An id from "people list", an address or "CREDENTIAL:SUBJECT".';

const subcommand = (name: string, description: string, usage: string) =>
  new Command(name)
    .description(description)
    .addOption(urlOption("The gateway's address.").makeOptionMandatory())
    .addHelpText("after", example(`monban people ${name} ${usage}${usage && " "}${URL}`));

const many = (text: string, before: string[] = []) => [...before, ...text.split(/[\s,]+/).filter(Boolean)];
const say = (text: string) => console.log(printable(text));

const add = subcommand(
  "add",
  "admit people beside the configuration, or give them a role",
  "ann@example.com --role clerk",
)
  .argument("<line>", LINE)
  .option("--role <names>", "The roles to give, besides those that the line already gives. None by default.", many)
  .action(async (given: string, { url, role: roles }) => {
    type Added = { line: string; roles: string[]; suspended: boolean };
    const added = await admin<Added>(gatewayAt(url), "POST", "/people/add", { line: given, roles });
    say(`Added ${added.line}, with ${added.roles.length > 0 ? `these roles: ${added.roles.join(", ")}` : "no role"}.`);
    if (added.suspended) say('They stay suspended until you run "npx --no monban people restore".');
  });

const remove = subcommand("remove", "remove a line that was added, or one of its roles", "ann@example.com")
  .argument("<line>", "The line as it was added.")
  .option("--role <names>", "Keep the line, and take only these roles from it. By default the whole line goes.", many)
  .action(async (given: string, { url, role: roles }) => {
    const { line } = await admin<{ line: string }>(gatewayAt(url), "POST", "/people/remove", { line: given, roles });
    say(roles ? `The line ${line} no longer gives ${roles.join(", ")}.` : `Removed ${line}.`);
    say(
      'Anyone whom another line names keeps what that line gives. "npx --no monban people suspend" overrides every line.',
    );
  });

/** Everyone who has signed in, and then the lines that name nobody among them exactly. */
async function everyone(gateway: RunningGateway): Promise<Listed[]> {
  const people = new Map<string | undefined, Listed>();
  for (let offset = 0, more = true; more; ) {
    type Page = { people: Listed[]; total: number };
    const page = await admin<Page>(gateway, "GET", `/people?offset=${offset}`);
    for (const person of page.people) people.set(person.id, person);
    // An entry of someone who had deleted their data drops out as it is read, and those after it move up.
    offset += page.people.length;
    more = offset < page.total;
  }
  type Lines = { lines: { line: string; roles: string[] }[]; suspended: string[] };
  const { lines, suspended } = await admin<Lines>(gateway, "GET", "/people/lines");
  const known = new Set([...people.values()].flatMap(({ name, identity }) => [name.toLowerCase(), identity]));
  const others = [
    ...suspended.map((name) => ({ name, roles: [], state: "suspended" })),
    ...lines
      .filter(({ line }) => !suspended.includes(line))
      .map(({ line, roles }) => ({ name: line, roles, state: "added" })),
  ];
  return [...people.values(), ...others.filter(({ name }) => !known.has(name))];
}

const list = subcommand("list", "list people with their roles, state and last use", "")
  .option("--json", "Print JSON. By default it prints tab-separated columns.")
  .action(async ({ url, json }) => {
    const people = await everyone(gatewayAt(url));
    if (json) return console.log(JSON.stringify(people));
    const rows = people.map(({ id = "-", name, identity = "-", roles, state, lastUsedAt = "never" }) => {
      return [name, identity, roles.join(",") || "-", state, lastUsedAt, id];
    });
    for (const row of [["NAME", "IDENTITY", "ROLES", "STATE", "LAST USED", "ID"], ...rows])
      console.log(row.map(printable).join("\t"));
  });

const suspend = subcommand("suspend", "shut one person out, whatever line admits them", "ann@example.com")
  .argument("<who>", WHO)
  .action(async (who: string, { url }) => {
    const { name, known } = await admin<{ name: string; known: boolean }>(gatewayAt(url), "POST", "/people/suspend", {
      who,
    });
    if (known) say(`Suspended ${name}. Their clients, tokens, sessions, linked accounts and open drafts have ended.`);
    else
      say(
        `No access has ended, because nobody has signed in as ${name}. Such a sign-in is now refused. An address counts only where the provider vouches for it, so if this person has signed in, suspend the id that "npx --no monban people list" shows.`,
      );
  });

const restore = subcommand("restore", "let a suspended person sign in again", "ann@example.com")
  .argument("<who>", WHO)
  .action(async (who: string, { url }) => {
    const { name } = await admin<{ name: string }>(gatewayAt(url), "POST", "/people/restore", { who });
    say(`Restored ${name}. Their old clients and tokens stay ended, so they must connect again.`);
  });

export const command = new Command("people")
  .description("admit, list and suspend people on a running gateway, with MONBAN_ADMIN_KEY from the environment")
  .addHelpText("after", example(`monban people add ann@example.com --role clerk ${URL}`))
  .addCommand(add)
  .addCommand(remove)
  .addCommand(list)
  .addCommand(suspend)
  .addCommand(restore);
