// Answers `secret list` and `deploy` as wrangler does, and keeps the Worker's secrets in account.json.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";

const [command, ...args] = process.argv.slice(2);
const read = (file) => JSON.parse(readFileSync(file, "utf8"));
const secrets = existsSync("account.json") ? read("account.json") : undefined;

function fail(message) {
  console.error(`✘ [ERROR] ${message}`);
  process.exit(1);
}

if (process.env.SIGNED_OUT) fail("You are not authenticated.");
if (command === "secret") {
  if (!secrets) fail('Worker "stats" not found.');
  const names = Object.keys(secrets).map((name) => ({ name, type: "secret_text" }));
  console.log(JSON.stringify(names, null, 2));
} else {
  const given = args.includes("--secrets-file") ? read(args[args.indexOf("--secrets-file") + 1]) : {};
  writeFileSync("account.json", JSON.stringify({ ...secrets, ...given }));
  const targets = ["https://stats.example.workers.dev", "stats.example.com (custom domain)"];
  appendFileSync(process.env.WRANGLER_OUTPUT_FILE_PATH, `${JSON.stringify({ type: "deploy", targets })}\n`);
}
