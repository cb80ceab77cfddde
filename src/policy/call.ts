import type { Target } from "../catalog/catalog.ts";
import type { Tenant } from "../state/stores/tenants.ts";
import type { Purpose } from "./purposes.ts";

/** What a way in asks of the pipeline. It is plain data, so a draft can store it. Nothing in it is trusted. */
export interface CallRequest {
  service?: string;
  method: string;
  /** Relative to the base URL, with its values filled in and percent-encoded. */
  path: string;
  /** Set by a tool that knows its operation. A value that makes `path` match another operation is then refused. */
  template?: string;
  query?: unknown;
  /** Declared header and cookie parameters by name, and `Accept`. */
  headers?: unknown;
  body?: unknown;
  select?: string;
  pages?: number;
  cursor?: string;
  /** Cookie parameters, from a tool that tells them apart from headers. */
  cookies?: Record<string, unknown>;
  /** The tenant's id, for a write that has no other place to name it. */
  tenant?: unknown;
  /** Set where code wrote the request. A `null` or `""` that the schema does not admit is then an error, not left out. */
  exact?: boolean;
  /** The narrow tool that made this request, by its key in the manifest, and the arguments that it was given. */
  narrow?: { key: string; arguments: Record<string, unknown>; isScript?: true };
  /** The body holds only what changes, and the rest comes from the present record. */
  merge?: boolean;
  /** Make a new draft even if an identical one is open. */
  duplicate?: boolean;
  /** For a step of a plan: the texts in its path, query and body that mark stand-ins, and what each stands for. */
  standIns?: Record<string, StandIn>;
}

/** A field of the reply to an earlier step of the same plan. */
export interface StandIn {
  step: number;
  keys: string[];
}

/** A call's values by their declared names. Path values are decoded. */
export interface Input {
  path: Record<string, unknown>;
  query: Record<string, unknown>;
  headers: Record<string, unknown>;
  cookies: Record<string, unknown>;
  body?: unknown;
}

export type { Tenant };

/** A request matched to its operation. Each stage of the pipeline returns a new call and changes none. */
export interface Call extends Target {
  request: CallRequest;
  input: Input;
  /** The path as it goes on the wire. */
  path: string;
  tenant?: Tenant;
  /** What the stages so far must tell the agent, such as a clamped value. */
  warnings: string[];
  /** Set where the body was merged with the present record. `changes` is the body as the agent gave it. */
  merge?: {
    current: RecordRead;
    record: unknown;
    visibleRecord: unknown;
    changes: unknown;
    /** The names and values of the carried fields that the author may not read. An error that has one is not quoted. */
    withheldTexts?: string[];
  };
}

/** The read of the record that a write changes, and its whole reply. */
export interface RecordRead {
  reading: Call;
  data: unknown;
  etag: string | null;
}

// A private member cannot be written in an object literal, and is lost in a spread. So an edited copy of an admitted
// call is a plain `Call` again.
declare class Admission {
  private readonly admitted: true;
  /** Set where the gateway makes the call for itself. */
  readonly purpose?: Purpose;
}

/** A valid call that the policy allows. Only call/gate.ts makes one, and upstream/ sends nothing else. */
export type AdmittedCall = Readonly<Call> & Admission;
