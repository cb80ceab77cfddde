import type { Failure } from "../base/failure.ts";
import type { Source } from "../call/shape/source.ts";
import type { Tenant } from "../policy/call.ts";
import { AccidentalText } from "./accidental-text.ts";
import { FieldReads } from "./fields.ts";
import { LIMITS } from "./limits.ts";
import type { TaskReply } from "./task.ts";

const MAX_WARNINGS_OF_A_KIND = 5;
const MAX_DOUBTS = 1000;
const MAX_WARNING_LENGTH = 400;

/** The first few distinct lines, each with how often it came, and then a count of the rest. */
function summarize(lines: Iterable<string>, kind: string): string[] {
  const groups = [...Map.groupBy(lines, (line) => line.slice(0, MAX_WARNING_LENGTH))];
  const shown = groups
    .slice(0, MAX_WARNINGS_OF_A_KIND)
    .map(([line, { length }]) => (length > 1 ? `${line} (${length} times)` : line));
  const rest = groups.slice(MAX_WARNINGS_OF_A_KIND).reduce((count, [, { length }]) => count + length, 0);
  return rest > 0 ? [...shown, `And ${rest} more ${kind}.`] : shown;
}

/** What the gateway saw while a script ran. It is kept outside the sandbox, so the script can hide none of it. */
export class Findings {
  readonly fields = new FieldReads();
  readonly texts = new AccidentalText();
  readonly #doubts = new Set<string>();
  /** Why each list or call is not finished, by the id of the call that began it. */
  readonly unfinished = new Map<number, string>();
  /** Every call that failed, by its id. `description` says which call it was. */
  readonly failedCalls = new Map<number, { failure: Failure; description: string }>();
  readonly #notices = new Set<string>();
  readonly #tenants = new Map<string, Tenant>();
  #hasUncheckedCall = false;
  readonly #sources = new Map<string, Source>();
  readonly logs: string[] = [];
  #logLength = 0;

  noteReply({ warnings, value, label, tenant, usedTenant, source }: TaskReply): void {
    for (const warning of warnings) this.#notices.add(warning);
    this.texts.noteGiven(value.json);
    if (value.rounded)
      this.#notices.add(`A decimal in ${label} has more digits than JavaScript keeps, and was rounded.`);
    // Tenants of different kinds may have the same id.
    if (tenant) this.#tenants.set(`${tenant.id} ${tenant.label}`, tenant);
    else if (usedTenant) this.#hasUncheckedCall = true;
    if (!source) return;
    const key = JSON.stringify([source.attribution, source.asOf]);
    const known = this.#sources.get(key);
    if (!known || source.retrievedAt < known.retrievedAt) this.#sources.set(key, source);
  }

  /** Notes a sign that the script does not do what its author meant. */
  noteDoubt(warning: string | undefined): void {
    if (warning && this.#doubts.size < MAX_DOUBTS) this.#doubts.add(warning);
  }

  noteRounded(subject: string): void {
    this.noteDoubt(`${subject} has a number past 2^53, whose last digits may be wrong. Calculate with BigInt.`);
  }

  get hasDoubts(): boolean {
    return this.#doubts.size > 0;
  }

  get hasNotices(): boolean {
    return this.#notices.size > 0;
  }

  log(line: string): void {
    const room = LIMITS.logLength - this.#logLength;
    if (room < 0) return;
    // Each line counts for at least ten characters, which also limits their number.
    this.#logLength += Math.max(line.length, 10);
    if (this.#logLength <= LIMITS.logLength) this.logs.push(line);
    else this.logs.push(`${line.slice(0, room).toWellFormed()}… (the rest of the log was dropped)`);
  }

  /** The tenant of the result, where every call that had a tenant was checked against this one. */
  tenant(): Tenant | undefined {
    return this.#tenants.size === 1 && !this.#hasUncheckedCall ? [...this.#tenants.values()][0] : undefined;
  }

  /** The time of the oldest reply and every credit that is due. `asOf` is given only where all replies agree on it. */
  source(): Source | undefined {
    const sources = [...this.#sources.values()];
    const [retrievedAt] = sources.map((source) => source.retrievedAt).sort();
    if (!retrievedAt) return undefined;
    const attribution = [...new Set(sources.flatMap((source) => source.attribution ?? []))].join(" / ");
    return {
      retrievedAt,
      asOf: sources.length === 1 ? sources[0]?.asOf : undefined,
      attribution: attribution || undefined,
    };
  }

  /** `scriptEnded` is false if the script failed. Unfinished lists and doubts would then only distract from its error. */
  warnings(scriptEnded: boolean): string[] {
    const caught = [...this.failedCalls.values()].map(
      ({ failure, description }) =>
        `${description} failed (${failure.type}), and the script went on: ${failure.message}`,
    );
    return [
      ...(scriptEnded ? summarize(this.unfinished.values(), "unfinished reads") : []),
      ...summarize(caught, "calls failed"),
      ...this.fields.hints(),
      ...(scriptEnded ? summarize(this.#doubts, "likely mistakes") : []),
      ...summarize(this.#notices, "warnings"),
    ];
  }
}
