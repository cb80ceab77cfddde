import { readFileSync } from "node:fs";
import { own } from "../../base/json.ts";
import { closest } from "../../base/nearest.ts";
import { UserError } from "../../base/user-error.ts";
import type { DiscoveryIndex, OperationRef, Recipe } from "../../catalog/discovery.ts";
import { type RouteTable, routeByKey, routeKey } from "../../catalog/format.ts";
import { matchRoute } from "../../catalog/match.ts";
import { clip, plainText } from "../../catalog/prose.ts";
import { termsOf } from "../../discovery/search/words.ts";
import type { Compilation } from "../compilation.ts";
import { decodeFile } from "../config/layer.ts";

const MAX_RECIPES = 100;
const MAX_BYTES = 32_000;
const MENTION = /\b(GET|HEAD|POST|PUT|PATCH|DELETE)`? +`?(\/(?:[\w\-.~%/:@$=+]|\{[^{}\s]*\}|<[^<>\s]*>)*)/g;

interface Source {
  name: string;
  text: string;
  services: string[];
}

/** Thrown for a valid recipe that names a service or an operation which this build lacks. */
class MissingSubjectError extends Error {}

function readRecipe(file: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new UserError(`cannot be read from ${file} (${(error as NodeJS.ErrnoException).code}). Correct its path`);
  }
  if (bytes.length > MAX_BYTES) throw new UserError(`is over ${MAX_BYTES} bytes. Split it into several recipes`);
  const text = decodeFile(bytes, `at ${file}`).trim();
  if (!text) throw new UserError(`is empty. Write it in ${file}`);
  return text;
}

function mentionsIn(text: string, tables: [string, RouteTable][]): OperationRef[][] {
  const written = [...text.matchAll(MENTION)].map(([, method, path = ""]) => `${method} ${path.replace(/[.:]+$/, "")}`);
  return [...new Set(written)].map((mention) => {
    const [method = "", path = ""] = mention.split(" ");
    const found = tables.flatMap(([service, table]): OperationRef[] => {
      const route = routeByKey(table, mention) ?? matchRoute(table, method, path)?.route;
      return route ? [[service, table.routes.indexOf(route)]] : [];
    });
    if (found.length > 0) return found;
    const [nearest] = closest(
      mention,
      tables.flatMap(([, { routes }]) => routes.map(routeKey)),
      1,
    );
    throw new MissingSubjectError(
      `names ${mention}, which is no operation here${nearest ? `. The nearest is ${nearest}` : ""}`,
    );
  });
}

function compileRecipe({ name, text, services }: Source, tables: Record<string, RouteTable>): Recipe {
  const unknown = services.find((service) => !own(tables, service));
  if (unknown) throw new MissingSubjectError(`is about ${unknown}, which is no service here`);
  const searched = Object.entries(tables).filter(([service]) => services.length === 0 || services.includes(service));
  const title = clip(plainText(/^#+ +(.+)/m.exec(text)?.[1] ?? name), 100);
  return {
    name,
    title,
    services,
    mentions: mentionsIn(text, searched),
    titleTerms: [...new Set(termsOf(`${name} ${title}`))],
    textTerms: [...new Set(termsOf(text))],
  };
}

export function compileRecipes(compilation: Compilation): DiscoveryIndex["recipes"] {
  const { config, leftOut, locate, resolvePath, store, warn } = compilation;
  const tables = Object.fromEntries(
    Object.entries(compilation.services).map(([name, { operations, tags }]) => [
      name,
      { routes: operations.map(({ route }) => route), shards: [], tags },
    ]),
  );
  const list: Recipe[] = [];
  const texts: Record<string, string> = {};
  for (const [name, setting] of Object.entries(config.recipes)) {
    if (setting === false) continue;
    const { file, services = [] } = typeof setting === "string" ? { file: setting } : setting;
    const key = typeof setting === "string" ? ["recipes", name] : ["recipes", name, "file"];
    const { where, preset } = locate(key);
    try {
      const text = readRecipe(resolvePath(key, file));
      list.push(compileRecipe({ name, text, services }, tables));
      texts[name] = text;
    } catch (error) {
      if (!(error instanceof MissingSubjectError || error instanceof UserError)) throw error;
      const mayBeDropped = preset !== undefined || services.some((service) => leftOut.has(service));
      if (error instanceof UserError || !mayBeDropped)
        throw new UserError(`${where}: the recipe ${name} ${error.message.replace(/\.$/, "")}.`);
      warn(`The recipe ${name} is dropped: it ${error.message}. \`recipes: { ${name}: false }\` drops it quietly.`);
    }
  }
  if (list.length > MAX_RECIPES) {
    throw new UserError(`${locate(["recipes"]).where}: there are ${list.length} recipes. Keep at most ${MAX_RECIPES}.`);
  }
  return list.length > 0 ? { list: store(list), texts: store(texts) } : undefined;
}
