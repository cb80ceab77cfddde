import { existsSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { UserError } from "../../base/user-error.ts";
import { changesBetween, type OperationChange } from "../../compile/changes.ts";
import { type Compiled, compile } from "../../compile/compile.ts";
import { isUrl } from "../../compile/config/load.ts";
import { readLock } from "../../compile/lock-file.ts";
import { serverChanges } from "../../compile/mcp/changes.ts";
import { writeOutput } from "../../compile/output.ts";
import { configOption, example } from "../options.ts";
import { printable } from "../terminal.ts";

const SIGNS = { added: "+", removed: "-", changed: "~" };
const EXIT_CHANGED = 3;
const MAX_DETAIL_LENGTH = 5000;

interface Comparison {
  /** False if the pinned documents were not available, so that what changed is unknown. */
  compared: boolean;
  changes: OperationChange[];
  /** Where nothing could be compared: the URLs of the documents that differ from their pins. */
  documents?: string[];
  /** The MCP services whose tools were not compared, because they are listed only after a sign-in. */
  unlisted?: string[];
}

/** The project as `monban.lock` pins it. A fresh clone has only the hashes, so it fails once a vendor's copy changes. */
async function compilePinned(config: string): Promise<Compiled | UserError> {
  return compile(config, { onlyPinned: true }).catch((error) => {
    if (error instanceof UserError) return error;
    throw error;
  });
}

/** The downloads that differ from their pins, or are no longer used. Their hashes tell that without the documents. */
function changedDocuments({ compilation, lock }: Compiled): string[] {
  const { documents } = readLock(compilation.folder);
  return Object.keys(documents).filter((url) => documents[url] !== lock.documents[url]);
}

/** The services that may read these documents. A document refers to others only within its own origin. */
function servicesReading(urls: string[], compilation: Compiled["compilation"]): string[] {
  const all = downloadedServices(compilation);
  const originOf = (name: string) => URL.parse(compilation.config.services[name]?.spec ?? "")?.origin;
  const origins = urls.map((url) => URL.parse(url)?.origin);
  const isExplained = urls.length > 0 && origins.every((origin) => all.some((name) => originOf(name) === origin));
  return isExplained ? all.filter((name) => !originOf(name) || origins.includes(originOf(name))) : all;
}

function compare(pinned: Compiled | UserError, latest: Compiled): Comparison {
  const { compilation, lock } = latest;
  if (!(pinned instanceof UserError)) {
    const operations = changesBetween(pinned.compilation.services, compilation.services);
    return { compared: true, changes: [...serverChanges(pinned.lock.mcpServers, lock.mcpServers), ...operations] };
  }
  // With nothing to compare against, any operation of a downloaded document may have changed or gone.
  const details = [{ text: "it could not be compared with the pinned document", breaking: true }];
  const documents = changedDocuments(latest);
  const changes = servicesReading(documents, compilation).map(
    (service): OperationChange => ({ service, operation: "*", change: "changed", breaking: true, details }),
  );
  return { compared: false, changes, documents };
}

const downloadedServices = ({ config }: Compiled["compilation"]) =>
  Object.entries(config.services).flatMap(([name, { spec }]) => (spec && !isUrl(spec) ? [] : [name]));

const shortened = (text: string) =>
  text.length > MAX_DETAIL_LENGTH ? `${text.slice(0, MAX_DETAIL_LENGTH)}… (cut short; --json shows all of it)` : text;

function report({ compared, changes, documents = [], unlisted = [] }: Comparison): string[] {
  const mark = (breaking: boolean) => (breaking ? "  [breaking]" : "");
  const counts = Object.keys(SIGNS).map((kind) => `${changes.filter(({ change }) => change === kind).length} ${kind}`);
  const summary = compared
    ? `${counts.join(", ")}; ${changes.filter(({ breaking }) => breaking).length} can break an agent.`
    : "What changed is unknown, so assume that it can break an agent. To see the changes, run this with the committed monban.lock where .monban/downloads holds the pinned documents, as in the checkout that pinned them.";
  return [
    ...documents.map((url) => `${url} differs from its pin.`),
    ...changes.flatMap(({ service, operation, change, breaking, details }) => [
      `${SIGNS[change]} ${service}: ${operation}${mark(breaking)}`,
      ...details.map((each) => `    ${shortened(each.text)}${mark(each.breaking)}`),
    ]),
    ...unlisted.map(
      (name) => `? ${name}: its tools were not compared. Run "npx --no monban update --sign-in" to list them.`,
    ),
    summary,
  ];
}

export const command = new Command("update")
  .description("download the documents and list the MCP servers' tools again, show what changed, and pin them")
  .addOption(configOption())
  .option("--check", `pin nothing, and exit with ${EXIT_CHANGED} if something changed or could not be compared`)
  .option(
    "--sign-in",
    "sign in to each MCP server that uses its own OAuth, to list its tools; by default they stay as pinned",
  )
  .option("--json", "print JSON")
  .addHelpText("after", example("monban update --check", "monban update", "monban update --sign-in"))
  .action(async (options: { config: string; check?: boolean; json?: boolean; signIn?: boolean }) => {
    const pinned = await compilePinned(options.config);
    const signIn = options.signIn ? (await import("../mcp-sign-in.ts")).withOwnerToken : undefined;
    const latest = await compile(options.config, { update: true, signIn, progress: console.error });
    for (const warning of latest.warnings) console.error(`warning: ${warning}`);
    // Where a document has changed, the report says so, and this error would only advise running this command.
    if (pinned instanceof UserError && changedDocuments(latest).length === 0)
      console.error(`The pinned documents cannot be built here.\n${pinned.message}`);

    const isUnpinned =
      downloadedServices(latest.compilation).length > 0 && !existsSync(join(latest.compilation.folder, "monban.lock"));
    if (options.check && isUnpinned)
      throw new UserError(
        'There is no monban.lock to compare with. Run "npx --no monban update", and commit that file.',
      );

    const comparison = { ...compare(pinned, latest), ...(latest.unlisted.length > 0 && { unlisted: latest.unlisted }) };
    console.log(options.json ? JSON.stringify(comparison) : report(comparison).map(printable).join("\n"));
    if (!options.check) await writeOutput(latest);
    else if (!comparison.compared || comparison.unlisted || comparison.changes.length > 0)
      process.exitCode = EXIT_CHANGED;
  });
