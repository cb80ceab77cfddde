// What a running script and the invocation that sends its requests say to each other. All of it is plain data.
import type { NameReply, NameTask } from "../approvals/names/read.ts";
import type { PreparedWrite } from "../approvals/prepare.ts";
import type { Caller } from "../auth/identity/caller.ts";
import { Failure, type FailureDetails, type FailureType } from "../base/failure.ts";
import type { UsedTenant } from "../call/files/links.ts";
import type { FollowedList, followList } from "../call/paging/follow.ts";
import type { ListState } from "../call/paging/list.ts";
import type { Source } from "../call/shape/source.ts";
import type { Shape } from "../catalog/operation.ts";
import type { CallRequest, Tenant } from "../policy/call.ts";
import type { FieldTree } from "./fields.ts";
import type { GuestValue } from "./values.ts";

/** Who runs a script and where. */
export interface ScriptContext extends Pick<Script, "service" | "narrow"> {
  /** Random, and unknown to every upstream, so it also serves as the marker of tagged values. */
  id: string;
  caller: Caller;
  server: string;
  origin: string;
  /** The tool call that started the script. Each of its audit records names these. */
  tool: string;
  toolUseId?: string;
  correlationId: string;
  traceparent: string;
  /** The tenant that was current when the script began, by tenancy. */
  currentTenants: Record<string, Tenant["id"] | undefined>;
}

export interface Script {
  /** The body of an async function. */
  code: string;
  /** JSON text that the script sees as `input`. */
  inputJson?: string;
  /** Make a new plan even if an identical one is open. */
  duplicate?: boolean;
  /** The service of a call that names none. */
  service?: string;
  /** Set for a saved script. Its calls have the rights of that narrow tool, and its caller sees only what it returns. */
  narrow?: CallRequest["narrow"];
}

export interface ApiCall {
  request: CallRequest;
  /** The script's `tenant` option. */
  tenant?: string;
}

export interface RequestTask extends ApiCall {
  kind: "request";
  /** The lists whose next page this may be. */
  open?: FollowedList[];
}

/** Reads the next few pages of a list, or its first without `state`. */
export interface PageTask extends ApiCall {
  kind: "page";
  state?: ListState;
  maxRequests: number;
}

export type Task = RequestTask | PageTask | { kind: "tenants"; service?: string } | NameTask;

/** A write that has passed the gate, with what the plan needs to check it against the other steps. */
export interface PlannedWrite {
  prepared: PreparedWrite;
  /** Its tenancy and its tenant's id. */
  tenantKey?: string;
  /** Identifies the record, where the write is a merge. */
  mergedRecord?: string;
  /** What the document and the configuration say of its reply. */
  reply: { shape?: Shape; keep?: string[]; drop?: string[] };
}

export interface TaskReply {
  value: GuestValue;
  /** How a warning names the data, such as "the rows of GET /orders". */
  label: string;
  fields?: FieldTree;
  warnings: string[];
  tenant?: Tenant;
  /** The tenant that the call was made for, also where `tenant` does not name it because nothing checked it. */
  usedTenant?: UsedTenant;
  source?: Source;
  /** Why the data is not all that the upstream has. */
  incomplete?: string;
  /** Set where one reply starts or continues a longer list. */
  followed?: ReturnType<typeof followList>;
  /** Where a list goes on; absent after its last page. */
  listState?: ListState;
  /** The rate limit that ended these pages early, and must be waited out before the next. */
  throttled?: PlainFailure;
  /** Set in place of a value where the call is a write. */
  write?: PlannedWrite;
  /** Set in place of a value where the task looks up names for the plan's page. */
  names?: NameReply;
}

/** A `Failure` loses its class and fields on its way through RPC or storage. */
export interface PlainFailure {
  type: FailureType;
  message: string;
  details: FailureDetails;
}

export const toPlainFailure = ({ type, message, details }: Failure): PlainFailure => ({ type, message, details });
export const fromPlainFailure = ({ type, message, details }: PlainFailure) => new Failure(type, message, details);

/** Ends the script whether or not it would catch the error. */
export class FatalFailure extends Failure {}

export type TaskResult = ({ reply: TaskReply } | { failure: PlainFailure; fatal: boolean }) & {
  /** The upstream requests that the whole batch has made so far. */
  batchRequests: number;
};
