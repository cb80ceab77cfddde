import { RpcTarget } from "cloudflare:workers";
import type { DraftTable, Row } from "./table.ts";
import { readTexts } from "./texts.ts";
import { type Draft, type DraftChange, type DraftMetadata, type DraftState, isOpen } from "./types.ts";

/** One step of a plan, without its request or result. */
export interface StepStatus extends Pick<Draft, "id" | "state" | "operation" | "dependsOn" | "watches" | "recordId"> {
  number: number;
}

/** Whether a step in this state keeps the later ones from being sent, unless `skipFailed` is given. */
export const blocksLaterSteps = (state: DraftState): boolean =>
  state === "failed" || state === "conflict" || state === "outcome_unknown";

/** The changes that concern all the steps of a plan, or their order. Each is one transaction. */
export class PlanStore extends RpcTarget {
  readonly #table: DraftTable;

  constructor(table: DraftTable) {
    super();
    this.#table = table;
  }

  #status(row: Row): StepStatus {
    const { operation, dependsOn, watches } = JSON.parse(row.heading) as DraftMetadata;
    const state = this.#table.stateOf(row);
    const recordId = row.record_id ?? undefined;
    return { id: row.id, number: row.position ?? 0, state, operation, dependsOn, watches, recordId };
  }

  steps(planId: string): StepStatus[] {
    return this.#table.steps(planId).map((row) => this.#status(row));
  }

  /** The steps still to be sent that equal a write of another draft or plan, with that other write. */
  duplicates(planId: string): { number: number; duplicate: NonNullable<Draft["duplicate"]> }[] {
    return this.#table.steps(planId).flatMap((row) => {
      const duplicate = isOpen({ state: this.#table.stateOf(row) }) ? this.#table.duplicateOf(row) : undefined;
      return duplicate ? [{ number: row.position ?? 0, duplicate }] : [];
    });
  }

  /** The warnings in the stored results of the steps that were sent. */
  replyWarnings(planId: string): { number: number; warning: string }[] {
    // This test of the text saves parsing the many results that have no warning.
    const mayHaveWarnings = `plan_id = ? AND state = 'sent' AND EXISTS (SELECT 1 FROM draft_texts AS texts
      WHERE texts.id = drafts.id AND (kind = 'result 01' OR (kind = 'result' AND instr(text, '"warnings":["'))))`;
    return this.#table.rows(`${mayHaveWarnings} ORDER BY position`, planId).flatMap(({ id, position }) => {
      const warnings: string[] = JSON.parse(readTexts(this.#table.sql, id).result ?? "{}").envelope?.warnings ?? [];
      return warnings.map((warning) => ({ number: position ?? 0, warning }));
    });
  }

  /** Approves the steps with these numbers. The others are left out, and so is every step that depends on one of them. */
  approve(planId: string, numbers: number[], change: DraftChange): boolean {
    const plan = this.#table.row(planId);
    if (!plan || this.#table.stateOf(plan) !== "waiting") return false;
    const approved = new Set(numbers);
    this.#table.transaction(() => {
      let count = 0;
      for (const row of this.#table.steps(planId)) {
        const { number, dependsOn = [] } = this.#status(row);
        if (!dependsOn.every((earlier) => approved.has(earlier))) approved.delete(number);
        if (approved.has(number)) count++;
        this.#table.change(row, approved.has(number) ? "approved" : "rejected", { decision: change.decision });
      }
      this.#table.change(plan, count > 0 ? "approved" : "rejected", change);
    });
    return true;
  }

  /** Rejects every step that is still to be sent. */
  reject(planId: string, change: DraftChange): boolean {
    const plan = this.#table.row(planId);
    if (!plan || !isOpen({ state: this.#table.stateOf(plan) })) return false;
    this.#table.transaction(() => {
      for (const row of this.#table.steps(planId).filter(isOpen))
        this.#table.change(row, "rejected", { decision: change.decision });
      this.#table.change(plan, "rejected", change);
    });
    return true;
  }

  #isNext({ plan_id, position }: Row, plan: Row, skipFailed: boolean): boolean {
    // Once a later step has been claimed, an earlier one is never sent again, not even as a replay.
    if ((plan.position ?? 0) > (position ?? 0)) return false;
    if (plan.state === "rejected" || plan.state === "cancelled") return false;
    const blocking = skipFailed ? "" : ", 'failed', 'conflict', 'outcome_unknown'";
    const unfinished = this.#table.rows(
      `plan_id = ? AND state IN ('waiting', 'approved', 'sending'${blocking}) AND position < ?`,
      plan_id,
      position,
    );
    return unfinished.every((row) => skipFailed && blocksLaterSteps(this.#table.stateOf(row)));
  }

  /** Marks a step as `sending`, if it is in the expected state and every earlier step is finished. */
  claim(stepId: string, from: DraftState, skipFailed: boolean, change: DraftChange): boolean {
    const row = this.#table.row(stepId);
    const plan = row?.plan_id ? this.#table.row(row.plan_id) : undefined;
    if (!row || !plan || this.#table.stateOf(row) !== from || !this.#isNext(row, plan, skipFailed)) return false;
    this.#table.transaction(() => {
      this.#table.change(row, "sending", change);
      this.#table.sql.exec("UPDATE drafts SET position = ? WHERE id = ?", row.position, plan.id);
    });
    return true;
  }
}
