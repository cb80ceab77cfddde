import { once } from "node:events";
import { Command, InvalidArgumentError, Option } from "commander";
import { type AuditPage, type AuditRecord, FILTERED } from "../../base/audit-record.ts";
import { UserError } from "../../base/user-error.ts";
import { parseDuration } from "../../config/common.ts";
import { admin, gatewayAt, listUsers, type RunningGateway } from "../admin.ts";
import { FORMATS } from "../audit/formats.ts";
import { mergeNewestFirst } from "../audit/merge.ts";
import { example, urlOption } from "../options.ts";

type Filter = Record<string, string>;

function parseTime(text: string): string {
  const ago = parseDuration(text);
  if (ago !== undefined) return new Date(Math.max(0, Date.now() - ago * 1000)).toJSON();
  if (/^\d{4}-\d\d-\d\d/.test(text) && Date.parse(text) >= 0) return new Date(text).toJSON();
  throw new InvalidArgumentError(
    "Give a time such as 2026-04-01 (UTC) or 2026-04-01T09:00+09:00, or an age such as 7d.",
  );
}

async function* recordsOf(gateway: RunningGateway, userId: string, filter: Filter): AsyncGenerator<AuditRecord> {
  for (let query: Filter | undefined = filter; query; ) {
    const page: AuditPage = await admin(gateway, "GET", `/users/${userId}/audit?${new URLSearchParams(query)}`);
    yield* page.records;
    query = page.until ? { ...filter, until: page.until } : undefined;
  }
}

export const command = new Command("audit")
  .description("export audit records, newest first, with MONBAN_ADMIN_KEY from the environment")
  .addOption(urlOption("the gateway's address").makeOptionMandatory())
  .addOption(new Option("--format <format>", "JSON Lines or CSV").choices(Object.keys(FORMATS)).default("jsonl"))
  .option("--since <time>", "from this time or age on", parseTime)
  .option("--until <time>", "before this time or age", parseTime)
  .option("--user <name>", "only this user, by name or id")
  .addHelpText("after", example("monban audit --url https://monban.example.com --since 30d --format csv > audit.csv"))
  .action(async ({ url, format, user, ...filter }: { url: string; format: keyof typeof FORMATS; user?: string }) => {
    const gateway = gatewayAt(url);
    const users = (await listUsers(gateway)).filter(({ userId, name }) => !user || user === name || user === userId);
    if (user && users.length === 0) throw new UserError(`Nobody named ${user} has used this gateway. Check the name.`);

    // A reader such as `head` may have seen enough.
    process.stdout.on("error", ({ code }) => process.exit(code === "EPIPE" ? 0 : 1));
    process.stdout.write(FORMATS[format].head);
    for await (const record of mergeNewestFirst(users.map(({ userId }) => recordsOf(gateway, userId, filter))))
      if (!process.stdout.write(FORMATS[format].line(record))) await once(process.stdout, "drain");
  });

for (const column of FILTERED)
  command.option(`--${column.replace("Id", "-id")} <value>`, `only records with this ${column}`);
