import { clip } from "../../catalog/prose.ts";
import { originOf, sourceLine } from "./source-lines.ts";

/** Each kind of problem, as its warning states the consequence. */
const KINDS = {
  type: "a type is unknown, so any value is accepted",
  value: "a keyword has a value that it cannot take, so it is ignored",
  unknownKey: "a key is not part of OpenAPI, so it is ignored",
  unsupported: "a keyword is not supported, so only the upstream checks it",
  pattern: "a pattern is invalid or cannot run in linear time, so only the upstream checks it",
  enum: "no value of an enum has the declared type, so every value is refused",
  discriminator: "a discriminator maps to a schema that does not exist, so it is ignored",
  parameter: "a parameter is left out",
  body: "a request body is left out",
  opaqueBody: "a body is sent as given, without a check against its schema",
};
export type ProblemKind = keyof typeof KINDS;

interface Problem {
  node: object;
  key?: string;
  detail: string;
}

const MAX_EXAMPLES = 3;
const MAX_DETAIL_LENGTH = 100;

/** Collects the parts of a document that could not be read as meant, so that none is dropped without a warning. */
export class DocumentProblems {
  readonly #byKind = new Map<ProblemKind, Problem[]>();
  readonly #seen = new Map<object, Set<string>>();

  /** `node` is the document's object that has the problem, at `key`. One that many operations share counts once. */
  add(kind: ProblemKind, node: object, key: string | undefined, detail: string): void {
    const origin = originOf(node) ?? node;
    const seen = this.#seen.get(origin) ?? new Set();
    if (seen.has(`${kind} ${key}`)) return;
    this.#seen.set(origin, seen.add(`${kind} ${key}`));
    const problems = this.#byKind.get(kind) ?? [];
    problems.push({ node, key, detail });
    this.#byKind.set(kind, problems);
  }

  has(kind: ProblemKind): boolean {
    return this.#byKind.has(kind);
  }

  /** One sentence for each kind, with a count and the lines of the first few distinct cases. */
  summaries(): string[] {
    return [...this.#byKind].map(([kind, problems]) => {
      const distinct = [...Map.groupBy(problems, ({ detail }) => detail).values()].flatMap((same) => same[0] ?? []);
      const examples = [...new Set([...distinct, ...problems])].slice(0, MAX_EXAMPLES).map(({ node, key, detail }) => {
        const line = sourceLine(node, key);
        return `${clip(detail.replace(/\p{Cc}+/gu, " "), MAX_DETAIL_LENGTH)}${line ? ` (${line})` : ""}`;
      });
      if (problems.length > examples.length) examples.push(`and ${problems.length - examples.length} more`);
      return `${KINDS[kind]}: ${examples.join("; ")}.`;
    });
  }
}
