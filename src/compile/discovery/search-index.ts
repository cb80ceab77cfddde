import { ACTIONS, FIELD, type Postings, postingsLine, rarity, type SearchIndex } from "../../catalog/search-index.ts";
import { SHARD_LENGTH } from "../../discovery/search/terms.ts";
import type { Compilation, CompiledService } from "../compilation.ts";
import { termsOfService } from "./operation-terms.ts";
import { actionOf, idLookUpsOf, prominenceOf } from "./structure.ts";
import { compileSynonyms } from "./synonyms.ts";

function invert(operations: Map<string, number>[]): Map<string, Postings> {
  const byTerm = new Map<string, Postings>();
  for (const [operation, terms] of operations.entries())
    for (const [term, fields] of terms) byTerm.set(term, (byTerm.get(term) ?? new Map()).set(operation, fields));
  return byTerm;
}

function shardTerms(byTerm: Map<string, Postings>, store: Compilation["store"]): SearchIndex["shards"] {
  const shards: { from: string; lines: string }[] = [];
  for (const [term, postings] of [...byTerm].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const line = postingsLine(term, postings);
    const last = shards.at(-1);
    // A word pair goes in the shard of its first word, which a query loads anyway.
    if (last && (last.lines.length < SHARD_LENGTH || term.includes("+"))) last.lines += line;
    else shards.push({ from: term, lines: line });
  }
  return shards.map(({ from, lines }) => ({ from, key: store({ lines }) }));
}

function massOf(byTerm: Map<string, Postings>, total: number, wanted: number): number[] {
  const masses = new Array<number>(total).fill(0);
  for (const postings of byTerm.values()) {
    const mass = rarity(postings.values(), total);
    for (const [operation, fields] of postings)
      if (fields & wanted) masses[operation] = (masses[operation] ?? 0) + mass;
  }
  return masses.map((mass) => Math.round(mass * 10) / 10);
}

export function buildSearchIndex(services: CompiledService[], { config, store }: Compilation): SearchIndex {
  const byTerm = invert(services.flatMap(termsOfService));
  const operations = services.flatMap((service) => service.operations);
  const total = operations.length;
  let next = 0;
  const ranges = services.map(({ entry: { name }, operations: { length: count } }) => {
    next += count;
    return { name, first: next - count, count };
  });
  const configured = ranges.flatMap(({ name }) => Object.entries(config.services[name]?.synonyms ?? {}));
  return {
    services: ranges,
    shards: shardTerms(byTerm, store),
    synonyms: compileSynonyms(
      byTerm,
      configured.map((entry) => entry.flat()),
    ),
    actions: operations.map((operation) => ACTIONS.indexOf(actionOf(operation))).join(""),
    prominence: services.flatMap((service) => prominenceOf(service.operations.map(({ route }) => route))).join(""),
    deprecated: operations.flatMap(({ route }, at) => (route.deprecated ? [at] : [])),
    summaryMass: massOf(byTerm, total, FIELD.summary),
    pathMass: massOf(byTerm, total, FIELD.resource | FIELD.path),
    idLookUps: ranges.flatMap(({ first, count }) =>
      idLookUpsOf(operations.slice(first, first + count)).map((indexes) => indexes.map((index) => first + index)),
    ),
  };
}
