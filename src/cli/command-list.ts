import type { Command } from "commander";

// A command is imported only when it is run, because together their libraries take a second to import.
export const COMMANDS: Record<string, () => Promise<{ command: Command }>> = {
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
