import type { Source } from "../call/shape/source.ts";
import type { Tenant } from "../policy/call.ts";
import type { DraftSummary } from "../state/stores/drafts/types.ts";
import type { PlainFailure } from "./task.ts";

/** How a script ended. It is plain JSON, because it may be stored until the agent's next call. */
export type ScriptOutcome = ScriptReturned | ScriptFailed;

interface Report {
  warnings: string[];
  logs: string[];
}

export interface ScriptReturned extends Report {
  state: "returned";
  data?: unknown;
  /** False where a list or a call was left unfinished; `warnings` says which. */
  complete: boolean;
  /** Set where the script made writes. The plan's warnings include the script's own. */
  plan?: { draft: DraftSummary; warnings: string[] };
  /** Set where every call that had a tenant was checked against this one. */
  tenant?: Tenant;
  source?: Source;
}

export interface ScriptFailed extends Report {
  state: "failed";
  failure: PlainFailure;
}

/** The script has not ended yet, and can be waited for again. */
export interface ScriptRunning {
  state: "running";
  id: string;
  /** How many upstream requests it has made so far. Absent while it waits for other scripts to end. */
  requests?: number;
}
