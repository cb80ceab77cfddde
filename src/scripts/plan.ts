import type { PreparedWrite } from "../approvals/prepare.ts";
import { standInText } from "../approvals/stand-ins.ts";
import { Failure } from "../base/failure.ts";
import { isRecord, own } from "../base/json.ts";
import { closest } from "../base/nearest.ts";
import { dropPaths, keepPaths, valueAt, withValueAt } from "../base/paths.ts";
import type { Shape } from "../catalog/operation.ts";
import type { StandIn } from "../policy/call.ts";
import { MAX_PLAN_STEPS } from "../state/stores/drafts/types.ts";
import { scriptError } from "./arguments.ts";
import { FatalFailure, type PlannedWrite } from "./task.ts";

// The plan is stored in one call to a Durable Object, which carries at most 32 MB.
const MAX_PLAN_LENGTH = 9_000_000;

const isIndex = (key: string) => /^\d+$/.test(key);

/** Whether configuration withholds this field of a reply. Its paths go through lists, so they hold no index. */
function isWithheld({ keep, drop }: PlannedWrite["reply"], { keys }: StandIn): boolean {
  const names = keys.filter((key) => !isIndex(key));
  const sample = withValueAt({}, names, true);
  return valueAt(dropPaths(keep ? keepPaths(sample, keep) : sample, drop ?? []), names) === undefined;
}

/** A warning where the document says that the reply has no such single value. Documents can be wrong, so it is no error. */
function shapeWarning(shape: Shape | undefined, standIn: StandIn): string | undefined {
  const consequence = "If the reply has no such value, that step will fail.";
  let current = shape;
  for (const key of standIn.keys) {
    const fields = isRecord(current) ? (current as Record<string, Shape>) : undefined;
    if (fields && !Object.hasOwn(fields, key) && !Object.hasOwn(fields, "…") && Object.keys(fields).length > 0) {
      const wrapper = Object.keys(fields).find(
        (name) => isRecord(fields[name]) && Object.hasOwn(fields[name] as object, key),
      );
      const nearest = wrapper ? `${wrapper}.${key}` : closest(key, Object.keys(fields), 1)[0];
      return `The document lists no ${standInText(standIn)}.${nearest ? ` The nearest field is \`${nearest}\`.` : ""} ${consequence}`;
    }
    current = Array.isArray(current) ? current[0] : own(fields, key);
  }
  return typeof current === "object"
    ? `By the document, ${standInText(standIn)} is not a single value. ${consequence}`
    : undefined;
}

/** The writes that a script has made so far. It checks what concerns several of them. */
export class PlanBuilder {
  readonly #steps: PlannedWrite[] = [];
  #length = 0;
  #latest: Promise<unknown> = Promise.resolve();

  get writes(): PreparedWrite[] {
    return this.#steps.map(({ prepared }) => prepared);
  }

  /** Calls may pass the gate side by side. This gives their replies back in the order that the script made them. */
  inOrder<T>(reply: Promise<T>): Promise<T> {
    const ordered = Promise.allSettled([this.#latest, reply]).then(() => reply);
    this.#latest = ordered.catch(() => {});
    return ordered;
  }

  #checkStandIn(write: PlannedWrite, standIn: StandIn): string | undefined {
    const source = this.#steps[standIn.step - 1];
    if (!source) throw scriptError("it uses the reply of a write that it has not made.");
    if (standIn.keys.length === 0)
      throw scriptError("it uses the whole reply of a write. Use one field, such as `order.id`.");
    if (source.tenantKey !== undefined && source.tenantKey !== write.tenantKey)
      throw new Failure(
        "tenant_mismatch",
        `Nothing was stored: ${standInText(standIn)} can be used only in that step's own tenant.`,
      );
    if (isWithheld(source.reply, standIn))
      throw new Failure("forbidden", `Nothing was stored: the gateway withholds ${standInText(standIn)}.`);
    return shapeWarning(source.reply.shape, standIn);
  }

  /** Adds a step, and returns its number with any warnings. */
  add(write: PlannedWrite, standIns: StandIn[]): { number: number; warnings: string[] } {
    const warnings = standIns.flatMap((standIn) => this.#checkStandIn(write, standIn) ?? []);
    const earlier = write.mergedRecord
      ? this.#steps.findIndex(({ mergedRecord }) => mergedRecord === write.mergedRecord)
      : -1;
    if (earlier >= 0)
      throw new Failure(
        "schema_validation",
        `Nothing was stored: step ${earlier + 1} already merges this record, and a second merge would undo it. Put all its changes in one.`,
      );
    this.#length += write.prepared.content.length;
    if (this.#steps.length >= MAX_PLAN_STEPS || this.#length > MAX_PLAN_LENGTH)
      throw new FatalFailure(
        "too_large",
        `Nothing was stored: a plan may have ${MAX_PLAN_STEPS} writes, and ${MAX_PLAN_LENGTH} characters with their records. Split the work into several scripts.`,
      );
    return { number: this.#steps.push(write), warnings };
  }
}
