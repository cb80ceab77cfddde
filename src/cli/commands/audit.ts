import { once } from "node:events";
import { Command, InvalidArgumentError, Option } from "commander";
import { FILTERED } from "../../base/audit-record.ts";
import { isDay } from "../../base/time-zone.ts";
import { parseDuration } from "../../config/common.ts";
import { gatewayAt } from "../admin.ts";
import { FORMATS } from "../audit/formats.ts";
import { type SearchOptions, searchTrail } from "../audit/search.ts";
import { example, urlOption } from "../options.ts";

function parseTime(text: string): string {
  const ago = parseDuration(text);
  if (ago !== undefined) return new Date(Math.max(0, Date.now() - ago * 1000)).toJSON();
  if (/^\d{4}-\d\d-\d\d/.test(text) && Date.parse(text) >= 0) return new Date(text).toJSON();
  throw new InvalidArgumentError(
    "Give a time such as 2026-04-01 (UTC) or 2026-04-01T09:00+09:00, or an age such as 7d.",
  );
}

function parseDay(text: string): string {
  if (isDay(text)) return text;
  throw new InvalidArgumentError("Give a date such as 2026-04-01.");
}

export const command = new Command("audit")
  .description("search or export audit records, newest first, with MONBAN_ADMIN_KEY from the environment")
  .addOption(urlOption("the gateway's address").makeOptionMandatory())
  .addOption(new Option("--format <format>", "JSON Lines or CSV").choices(Object.keys(FORMATS)).default("jsonl"))
  .option("--record <id>", "only the writes that changed or made the record with this id")
  .addOption(
    new Option("--day <date>", "only this day, in the gateway's timeZone")
      .argParser(parseDay)
      .conflicts(["since", "until"]),
  )
  .option("--since <time>", "from this time or age on", parseTime)
  .option("--until <time>", "before this time or age", parseTime)
  .option("--writes", "only records about writes, from draft to result")
  .option("--person <name>", "only what this person did, approved or rejected, by name or id")
  .option("--user <name>", "only this user's own trail, by name or id")
  .option("--operation <text>", "only operations whose method and path, id or summary contains this text")
  .option("--tenant-name <text>", "only tenants whose name contains this text")
  .addHelpText("after", example("monban audit --url https://monban.example.com --record 47 --day 2026-04-07"))
  .action(async ({ url, format, ...options }: SearchOptions & { url: string; format: keyof typeof FORMATS }) => {
    const { records, warnings } = await searchTrail(gatewayAt(url), options);
    // A reader such as `head` may close the pipe early, which is no error.
    process.stdout.on("error", ({ code }) => process.exit(code === "EPIPE" ? 0 : 1));
    process.stdout.write(FORMATS[format].head);
    for await (const record of records)
      if (!process.stdout.write(FORMATS[format].line(record))) await once(process.stdout, "drain");
    for (const warning of warnings()) process.stderr.write(`${warning}\n`);
  });

for (const column of FILTERED)
  command.option(`--${column.replace("Id", "-id")} <value>`, `only records with this ${column}`);
