import { basename, dirname, join, resolve } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { confirm } from "@clack/prompts";
import { Command, InvalidArgumentError } from "commander";
import { UserError } from "../../base/user-error.ts";
import { compile } from "../../compile/compile.ts";
import { localVariables } from "../../compile/variables.ts";
import { type Brief, briefsOf } from "../enrich/briefs.ts";
import { expectedTokens, suggest } from "../enrich/model.ts";
import { OverlayFile } from "../enrich/overlay-file.ts";
import { configOption, example } from "../options.ts";
import { isInteractive, printable, requireAnswer } from "../terminal.ts";

/** Dollars for a million tokens in and out. */
type Price = [input: number, output: number];

interface Options {
  config: string;
  service?: string;
  model: string;
  price?: Price;
  all?: boolean;
  yes?: boolean;
}

interface Question {
  title: string;
  brief: Brief;
  overlay: OverlayFile;
}

const SUFFIX = ".enriched.yaml";
const DEFAULT = { model: "claude-haiku-4-5", price: [1, 5] as Price };
const CONCURRENCY = 4;

function parsePrice(text: string): Price {
  if (!/^\d+(\.\d+)?,\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError("Give two amounts, such as 3,15.");
  return text.split(",").map(Number) as Price;
}

function describeCost(
  questions: Question[],
  { model, price = model === DEFAULT.model ? DEFAULT.price : undefined }: Options,
): string {
  const tokens = questions.map(({ title, brief }) => expectedTokens(title, brief));
  const sum = (side: "input" | "output") => tokens.reduce((total, each) => total + each[side], 0);
  const cost = price
    ? `about $${Math.max(0.01, (sum("input") * price[0] + sum("output") * price[1]) / 1e6).toFixed(2)} at $${price[0]} and $${price[1]} a million`
    : "give --price to see it in dollars";
  return `${questions.length} operations to ask ${model} about: roughly ${sum("input")} tokens in and ${sum("output")} out, ${cost}.`;
}

/** Asks the model, and returns how many questions got no usable answer. After a failure, answers in flight are still saved. */
async function ask(questions: Question[], client: Anthropic, model: string): Promise<number> {
  const waiting = [...questions];
  let [done, unanswered] = [0, 0];
  async function work() {
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      const suggestion = await suggest(client, model, next.title, next.brief).catch((error) => {
        waiting.length = 0;
        throw error;
      });
      if (suggestion) next.overlay.save(next.brief, suggestion);
      else unanswered++;
      console.error(
        `${++done}/${questions.length} ${printable(next.brief.facts.operation)}${suggestion ? "" : ": no usable answer"}`,
      );
    }
  }
  for (const result of await Promise.allSettled(Array.from({ length: CONCURRENCY }, work)))
    if (result.status === "rejected") throw result.reason;
  return unanswered;
}

export const command = new Command("enrich")
  .description("have a model write missing summaries, examples and search words into an Overlay for you to review")
  .addOption(configOption())
  .option("--service <name>", "enrich only this service")
  .option("--model <id>", "the Anthropic model to ask", DEFAULT.model)
  .option("--price <in,out>", "its dollars for a million tokens, for the estimate", parsePrice)
  .option("--all", "also ask for search words where the texts are good")
  .option("-y, --yes", "go on after the estimate without asking")
  .addHelpText(
    "after",
    `\nIt sends parts of your documents to Anthropic, with ANTHROPIC_API_KEY.\n${example("monban enrich --service shop")}`,
  )
  .action(async (options: Options) => {
    const folder = dirname(resolve(options.config));
    // Leave out the overlays that this command wrote: with them, every operation would look changed since it was asked about.
    const { services } = (await compile(options.config, { skipsOverlay: (file) => file.endsWith(SUFFIX) })).compilation;
    const chosen = Object.entries(services).filter(([name]) => name === (options.service ?? name));
    if (chosen.length === 0) throw new UserError(`Give --service one of: ${Object.keys(services).join(", ")}.`, 2);

    const fileOf = (name: string) => join(folder, `${name}${SUFFIX}`);
    const questions = chosen.flatMap(([name, service]) => {
      const { title } = service.entry;
      const overlay = new OverlayFile(fileOf(name), title);
      return briefsOf(service, options.all === true)
        .filter((brief) => !overlay.hasAnswerFor(brief))
        .map((brief) => ({ name, title, brief, overlay }));
    });
    if (questions.length === 0) return console.log("There is nothing to ask about.");

    console.log(describeCost(questions, options));
    if (!options.yes && !(isInteractive() && (await requireAnswer(confirm({ message: "Go on?" })))))
      return console.log("Nothing was sent. Add --yes to go on.");
    const apiKey = localVariables(folder).ANTHROPIC_API_KEY;
    if (!apiKey) throw new UserError("Set ANTHROPIC_API_KEY in the environment or .dev.vars.");

    const unanswered = await ask(questions, new Anthropic({ apiKey }), options.model);
    for (const name of new Set(questions.map((each) => each.name)))
      console.log(`Review ${fileOf(name)}, then list ./${basename(fileOf(name))} under services.${name}.overlays.`);
    if (unanswered > 0)
      throw new UserError(`${unanswered} operations got no usable answer. Run this again to ask about those.`);
  });
