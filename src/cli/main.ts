import { Command, CommanderError } from "commander";
import { UserError } from "../base/user-error.ts";
import { VERSION } from "../base/version.ts";

// A command is imported only when it is run, because together their libraries take a second to import.
const COMMANDS: Record<string, () => Promise<{ command: Command }>> = {
  init: () => import("./commands/init.ts"),
  add: () => import("./commands/add.ts"),
  build: () => import("./commands/build.ts"),
  serve: () => import("./commands/serve.ts"),
  deploy: () => import("./commands/deploy.ts"),
  doctor: () => import("./commands/doctor.ts"),
  connect: () => import("./commands/connect.ts"),
  token: () => import("./commands/token.ts"),
  people: () => import("./commands/people.ts"),
  pause: () => import("./commands/pause.ts").then(({ pause }) => ({ command: pause })),
  resume: () => import("./commands/pause.ts").then(({ resume }) => ({ command: resume })),
  call: () => import("./commands/call.ts"),
  run: () => import("./commands/run.ts"),
  tools: () => import("./commands/tools.ts"),
  stdio: () => import("./commands/stdio.ts"),
  update: () => import("./commands/update.ts"),
  lint: () => import("./commands/lint.ts"),
  enrich: () => import("./commands/enrich.ts"),
  skill: () => import("./commands/skill.ts"),
  plugin: () => import("./commands/plugin.ts"),
  audit: () => import("./commands/audit.ts"),
  rotate: () => import("./commands/rotate.ts"),
};

const USAGE_ERROR = 2;

function throwOnExit(command: Command): void {
  command.exitOverride().commands.forEach(throwOnExit);
}

const program = new Command("monban")
  .description("Turns an HTTP API with an OpenAPI document into a remote MCP server on your Cloudflare account.")
  .version(VERSION)
  .addHelpText(
    "after",
    "\nExample:\n  monban init https://api.example.com/openapi.json\n\nExit codes: 0 done, 1 failed, 2 wrong usage.",
  );
const wanted = Object.entries(COMMANDS).filter(([name]) => name === process.argv[2]);
for (const [, load] of wanted.length > 0 ? wanted : Object.entries(COMMANDS))
  program.addCommand((await load()).command);
throwOnExit(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && USAGE_ERROR;
  else if (error instanceof UserError) {
    console.error(error.message);
    process.exitCode = error.exitCode;
  } else throw error;
}
