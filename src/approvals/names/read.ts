// One request for names. It is plain data in and out, so that a plan can have it made in another invocation.
import type { Step } from "../../audit/invocation.ts";
import { runStep } from "../../audit/steps.ts";
import { evaluateOrNull } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import { isNumeric, textOf } from "../../base/json.ts";
import { admitLookUp, lookUp } from "../../call/look-up.ts";
import { type ListState, readList } from "../../call/paging/list.ts";
import { isErrorInPlaceOfRecord } from "../../call/paging/reported-error.ts";
import { NO_INPUT } from "../../call/request/from-values.ts";
import { unwrapRecord } from "../../call/shape/record.ts";
import { visibleFields } from "../../call/shape/visible.ts";
import { pathNames } from "../../catalog/match.ts";
import type { LookUp } from "../../config/common.ts";
import type { NameReads } from "./queries.ts";

const MAX_NAME_LENGTH = 120;

export type NameTask = { kind: "names"; reads: NameReads } & (
  | { read: LookUp; id: string }
  | { list: LookUp; ids: string[]; state?: ListState }
);

export interface NameReply {
  /** Each id with its name. The name is null where there is no such record, and empty where the record has none. */
  found: [id: string, name: string | null][];
  /** Where the list goes on. */
  state?: ListState;
  /** The list has ended, and is known to hold every record. */
  isWholeList?: boolean;
  /** Further requests of this kind would fail too. */
  failed?: boolean;
}

const scalarText = (value: unknown) => (typeof value === "string" || isNumeric(value) ? textOf(value) : undefined);

const nameOf = (record: unknown, { name }: NameReads) =>
  scalarText(evaluateOrNull(name, record))?.slice(0, MAX_NAME_LENGTH);

/** Records of different kinds may share an id, and nothing says which one is meant. */
const namesOfRows = (rows: unknown[], reads: NameReads) =>
  [...new Set(rows.flatMap((row) => nameOf(row, reads) || []))].join(" / ").slice(0, MAX_NAME_LENGTH);

const optionsFor = ({ tenant }: NameReads) => ({ purpose: "display", base: NO_INPUT, tenant }) as const;

async function readOne(step: Step, reads: NameReads, read: LookUp, id: string): Promise<NameReply> {
  const bind = { ...read.bind, [`path.${pathNames(read.operation).at(-1)}`]: { const: id } };
  try {
    const { call, answer } = await lookUp(step, reads.service, { ...read, bind }, optionsFor(reads));
    if (answer.outcome === "empty") return { found: [[id, null]] };
    // An error has a `name` or a `title` too.
    if (isErrorInPlaceOfRecord(answer)) return { found: [] };
    const reply = visibleFields(call, answer.data);
    return { found: [[id, nameOf(reply, reads) ?? nameOf(unwrapRecord(reply), reads) ?? ""]] };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (error.details.status === 404 || error.details.status === 410) return { found: [[id, null]] };
    // These failures may concern only this id, so the other ids are still tried.
    if (error.type === "upstream_rejected" || error.type === "schema_validation") return { found: [] };
    throw error;
  }
}

function readPage(parent: Step, reads: NameReads, list: LookUp, ids: string[], from?: ListState): Promise<NameReply> {
  return runStep(parent, "look_up", async (step) => {
    Object.assign(step.record, { purpose: "display", tenant: reads.tenant?.id.toString() });
    const call = await admitLookUp(step, reads.service, list, optionsFor(reads));
    const { rows, state, failure } = await readList(step, call, from, { requests: 1 });
    if (failure && rows.length === 0) throw failure;
    const rowsById = Map.groupBy(rows, (row) => scalarText(evaluateOrNull(reads.id, row)));
    const found = ids.filter((id) => rowsById.has(id));
    // Rows without ids say nothing of what is missing, and a cached list lacks the newest records.
    const canProveAbsence = !rowsById.has(undefined) && !call.settings.cache;
    return {
      found: found.map((id) => [id, namesOfRows(rowsById.get(id) ?? [], reads)]),
      state: state.end ? undefined : state,
      isWholeList: state.end?.proof !== undefined && canProveAbsence,
      failed: failure !== undefined,
    };
  });
}

/** Reads with the author's own rights. It never throws: the look-up's audit record says why it failed. */
export function performNameTask(step: Step, task: NameTask): Promise<NameReply> {
  const reply =
    "read" in task
      ? readOne(step, task.reads, task.read, task.id)
      : readPage(step, task.reads, task.list, task.ids, task.state);
  return reply.catch(() => ({ found: [], failed: true }));
}
