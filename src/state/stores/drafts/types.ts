// A plan is stored as a draft that has steps, and each of its steps as a draft that belongs to it.
import type { AuditRecord } from "../../../base/audit-record.ts";
import type { Tenant } from "../tenants.ts";

export type DraftState =
  | "waiting"
  | "approved"
  | "rejected"
  | "expired"
  /** Its connection was revoked, or its author suspended, before it was sent. */
  | "cancelled"
  | "conflict"
  | "sending"
  | "sent"
  | "failed"
  | "outcome_unknown"
  /** A step that was not sent because a step that it depends on did not succeed. */
  | "skipped";

/** Who may approve a write, besides or instead of its author. */
export interface ApprovalPolicy {
  by: "author" | "other";
  role?: string;
}

/** What lists and access checks need of a draft. It holds no value of the request. */
export interface DraftMetadata extends ApprovalPolicy {
  author: string;
  sponsorId?: string;
  client: string;
  connectionId: string;
  server: string;
  service: string;
  /** Method and path template. A plan has its first step's. */
  operation: string;
  summary: string;
  /** A plan has a tenant only where all its steps have the same one. */
  tenant?: Tenant;
  /** Set where nothing in the request confines it to `tenant`, so that no page or result names the tenant. */
  isTenantUnchecked?: true;
  /** A hash of the base URL and the credential that it was made for. Drafts of format 1 have none. */
  destination?: string;
  /** Set where the write needed no approval when it was made. */
  approvalFree?: true;
  /** Hashes of the reads that must give the same answer at commit. Two writes with a hash in common can conflict. */
  watches?: string[];
  /** Of a step: the numbers of the earlier steps whose replies it uses. */
  dependsOn?: number[];
  /** The saved script that made it. Its author is not shown the upstream's replies. */
  savedScript?: string;
  /** Set on a plan. */
  plan?: {
    steps: number;
    policies: ApprovalPolicy[];
    /** Each kind of write in it, once. */
    targets: { service: string; operation: string; tenant?: Tenant }[];
  };
}

export interface ApproverDecision {
  userId: string;
  name: string;
  time: number;
  reason?: string;
}

export interface DraftSummary extends DraftMetadata {
  id: string;
  state: DraftState;
  createdAt: number;
  expiresAt: number;
  changedAt: number;
  decision?: ApproverDecision;
  /** Of a step: its plan, and its number there, from 1. */
  step?: { planId: string; number: number };
  /** Of a plan: how many of its steps are in each state. */
  stepCounts?: Partial<Record<DraftState, number>>;
  /** The id of the record that the write's reply named. */
  recordId?: string;
}

/** A draft's large parts. Each is JSON text, because a long number does not survive a call to a Durable Object. */
export interface DraftTexts {
  content?: string;
  result?: string;
  /** What the `settle` look-up found just before the write was sent. */
  attempt?: string;
  /** The record and the precondition as they were found when they no longer matched the draft's. */
  conflict?: string;
  /** The names of the records that its ids refer to. */
  names?: string;
}

export interface Draft extends DraftSummary, DraftTexts {
  /** Another draft or step with the same request that is still open, was sent lately, or may have been. */
  duplicate?: Pick<DraftSummary, "id" | "state" | "changedAt">;
}

export interface NewDraft {
  id: string;
  fingerprint: string;
  expiresAt: number;
  /** How long its texts are kept after it has ended. */
  keepMs: number;
  metadata: DraftMetadata;
  content: string;
}

export interface CreateOptions {
  /** Make a second one even if an identical one is open. */
  duplicate?: boolean;
  /** Its audit record, which is stored in the same transaction. */
  record: AuditRecord;
}

export type Creation = { draft: Draft; isNew: boolean } | { refusal: "too_many" | "revoked" };

/** What is stored together with a draft's new state. */
export interface DraftChange extends DraftTexts {
  decision?: ApproverDecision;
  recordId?: string;
  /** The change's audit record. It is part of the same transaction, so a crash cannot leave one without the other. */
  record?: AuditRecord;
}

export const MAX_OPEN_DRAFTS = 500;
export const MAX_PLAN_STEPS = 500;
export const MAX_OPEN_STEPS = 5000;

export const shownTenant = (draft: DraftMetadata): Tenant | undefined =>
  draft.isTenantUnchecked ? undefined : draft.tenant;

/** Whether it may still be sent. */
export const isOpen = ({ state }: { state: DraftState }): boolean => state === "waiting" || state === "approved";

/** Longer than any call can last, so a write that is still `sending` after this time has an unknown outcome. */
export const MAX_SENDING_MS = 70_000;
