import type { Argument, Command, Option } from "commander";
import { COMMANDS } from "../../src/cli/command-list.ts";
import { code, page, sentence, table } from "./markdown.ts";

const DEFAULT_NOTE = / \(default: (.*)\)$/;

function row(label: string, input: Argument | Option, required: boolean): string[] {
  if (!input.description) throw new Error(`Describe ${label} in src/cli.`);
  const { description, defaultValue, argChoices } = input;
  const given = typeof defaultValue === "object" ? JSON.stringify(defaultValue) : defaultValue;
  const shown = DEFAULT_NOTE.exec(description)?.[1] ?? (given === undefined ? "" : code(given));
  const choices = argChoices ? ` It is one of ${argChoices.map(code).join(", ")}.` : "";
  return [code(label), required ? "required" : shown, sentence(description.replace(DEFAULT_NOTE, "")) + choices];
}

/** The notes and examples that `--help` prints after the flags. */
function notesOf(command: Command): string {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help.replace(command.helpInformation(), "").trim();
}

function section(command: Command, parent = ""): string[] {
  const name = `${parent}${command.name()}`;
  const rows = [
    ...command.registeredArguments.map((each) => row(each.name().toUpperCase(), each, each.required)),
    ...command.options.map((each) => row(each.flags, each, each.mandatory)),
  ];
  const notes = command.commands.length > 0 ? "" : notesOf(command);
  return [
    `${parent ? "###" : "##"} monban ${name}`,
    sentence(command.description()),
    ...(rows.length > 0 ? [table(["Argument or flag", "Default", "Meaning"], rows)] : []),
    ...(notes ? [`\`\`\`text\n${notes}\n\`\`\``] : []),
    ...command.commands.flatMap((child) => section(child, `${name} `)),
  ];
}

const VARIABLES = [
  ["`MONBAN_ADMIN_KEY`", "The owner's key. Commands that administer a running gateway need it."],
  ["`MONBAN_TOKEN`", "An agent token, for commands that call a running gateway with `--url`."],
  [
    "`MONBAN_SECRET`, `MONBAN_SECRET_PREVIOUS`",
    "The gateway's [encryption key](../operating.md#secrets), and the one before it.",
  ],
  ["`MONBAN_PUBLIC_URL`", "The address that clients use, where a proxy stands in front of the gateway."],
  ["`MONBAN_CONFIG`", "The configuration file that `monban build` reads."],
];

export async function commandsPage(): Promise<string> {
  const commands = await Promise.all(Object.values(COMMANDS).map(async (load) => (await load()).command));
  return page(
    "Command reference",
    "Run a command in your project's folder as `npx --no monban COMMAND`. The name `monban` on the npm registry is another project's, and `--no` makes npx run only the monban that your project has installed. Every command takes `--help`. npx keeps a flag for itself if no command comes before it, so list the commands with `npx --no monban help`, and print the version with `npx --no -- monban --version`.",
    "The exit code is 0 when the command is done, 1 when it failed, and 2 for wrong usage. It is 3 for a partial result (`call`, `run`), a change (`update --check`) or a finding (`lint --strict`).",
    table(
      ["Command", "Purpose"],
      commands.map((each) => [`[${each.name()}](#monban-${each.name()})`, sentence(each.description())]),
    ),
    ...commands.flatMap((command) => section(command)),
    "## Environment variables",
    table(["Variable", "Meaning"], VARIABLES),
  );
}
