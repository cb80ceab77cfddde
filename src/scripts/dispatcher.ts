// The free plan lets one invocation make 50 outside requests, and 1,000 calls to Cloudflare's own services. So a script's
// tasks go in batches, each a fresh invocation of another object, and the script's own invocation pays one call a batch.
import { Failure } from "../base/failure.ts";
import { parseJson } from "../base/json.ts";
import { logError } from "../base/log.ts";
import { LIMITS } from "./limits.ts";
import {
  FatalFailure,
  fromPlainFailure,
  type PlainFailure,
  type Task,
  type TaskReply,
  type TaskResult,
} from "./task.ts";

/** The other object's end of one batch. Tasks and results are JSON text, because exact numbers do not survive RPC. */
export interface BatchStub extends Disposable {
  perform(taskJson: string): Promise<string>;
}

// The rest of the 50 is left for telemetry, and for requests that pass the check of the budget at the same moment.
const BATCH_REQUESTS = 40;
// A task can need a look-up or retries besides its own requests.
const SPARE_REQUESTS_PER_TASK = 2;
// A task that is answered from the cache makes no outside request, but still calls other objects.
const BATCH_TASKS = 100;
// An invocation's deadline is 50 s away, and its last task must still have a whole timeout.
const BATCH_OPEN_MS = 15_000;
// An invocation can have six connections open.
const MAX_CONCURRENT_TASKS = 6;
const MAX_RATE_LIMIT_RETRIES = 20;
const MAX_BACKOFF_SECONDS = 30;

interface Batch {
  stub: Promise<BatchStub>;
  budget: number;
  openedAt: number;
  tasks: number;
  running: number;
  reserved: number;
  requests: number;
}

interface WaitingTask {
  /** The requests to keep free for it. */
  reservation: number;
  start(batch: Batch): void;
}

const hasRoom = ({ budget, openedAt, tasks, running, requests, reserved }: Batch, { reservation }: WaitingTask) =>
  running < MAX_CONCURRENT_TASKS &&
  tasks < BATCH_TASKS &&
  requests + reserved + reservation <= budget &&
  Date.now() - openedAt < BATCH_OPEN_MS;

/** Sends one script's tasks, in the order that they were given, and waits out rate limits. */
export class Dispatcher {
  readonly #openBatch: (maxRequests: number) => Promise<BatchStub>;
  readonly #deadline = Date.now() + LIMITS.durationMs;
  readonly #waiting: WaitingTask[] = [];
  #batch: Batch | undefined;
  #earlierRequests = 0;
  #closed = false;

  constructor(openBatch: (maxRequests: number) => Promise<BatchStub>) {
    this.#openBatch = openBatch;
  }

  /** The upstream requests made so far. */
  get requests(): number {
    return this.#earlierRequests + (this.#batch?.requests ?? 0);
  }

  /** `throttled` is a rate limit that the task's list has already met. */
  async send(task: Task, throttled?: PlainFailure): Promise<TaskReply> {
    if (throttled) await this.#waitOut(throttled, 0);
    for (let retries = 0; ; retries++) {
      const result = await this.#perform(task);
      if ("reply" in result) return result.reply;
      const { type, message, details } = result.failure;
      if (result.fatal) throw new FatalFailure(type, message, details);
      await this.#waitOut(result.failure, retries);
    }
  }

  /** Returns when the task may be tried again. Throws any failure but a rate limit that ends in time. */
  async #waitOut(failure: PlainFailure, retries: number): Promise<void> {
    if (failure.type !== "rate_limited") throw fromPlainFailure(failure);
    if (this.requests >= LIMITS.upstreamRequests)
      throw new FatalFailure(
        "too_large",
        `A script may make ${LIMITS.upstreamRequests} upstream requests. Filter in the query, or split the work into several scripts.`,
      );
    const { retryable, retryAfter = Math.min(2 ** retries, MAX_BACKOFF_SECONDS) } = failure.details;
    if (!retryable || retries >= MAX_RATE_LIMIT_RETRIES || Date.now() + retryAfter * 1000 > this.#deadline)
      throw fromPlainFailure(failure);
    await scheduler.wait(retryAfter * 1000);
  }

  /** Closes the dispatcher. Tasks that have not started are never sent. */
  close(): void {
    this.#closed = true;
    this.#admitWaiting();
  }

  async #perform(task: Task): Promise<TaskResult> {
    const reservation = (task.kind === "page" ? task.maxRequests : 1) + SPARE_REQUESTS_PER_TASK;
    const batch = await new Promise<Batch>((start) => {
      this.#waiting.push({ reservation, start });
      this.#admitWaiting();
    });
    try {
      const result = parseJson(await (await batch.stub).perform(JSON.stringify(task))) as TaskResult;
      batch.requests = Math.max(batch.requests, result.batchRequests);
      return result;
    } catch (error) {
      // A deploy restarts every object. What the batch had sent is unknown, so its whole budget counts as used.
      batch.requests = batch.budget;
      logError(error);
      throw new Failure("internal", "The gateway lost this request. Try again.", { retryable: true });
    } finally {
      batch.running--;
      batch.reserved -= reservation;
      this.#admitWaiting();
    }
  }

  /** One batch ends before the next begins, so that the count of requests is exact and each has the object to itself. */
  #admitWaiting(): void {
    if (this.#closed) {
      if (this.#batch?.running === 0) this.#endBatch(this.#batch);
      return;
    }
    for (let [next] = this.#waiting; next; [next] = this.#waiting) {
      if (this.#batch && !hasRoom(this.#batch, next)) {
        if (this.#batch.running > 0) return;
        this.#endBatch(this.#batch);
      }
      this.#batch ??= this.#beginBatch();
      this.#batch.tasks++;
      this.#batch.running++;
      this.#batch.reserved += next.reservation;
      this.#waiting.shift();
      next.start(this.#batch);
    }
  }

  #beginBatch(): Batch {
    const budget = Math.max(0, Math.min(BATCH_REQUESTS, LIMITS.upstreamRequests - this.requests));
    return {
      stub: this.#openBatch(budget),
      budget,
      openedAt: Date.now(),
      tasks: 0,
      running: 0,
      reserved: 0,
      requests: 0,
    };
  }

  #endBatch({ stub, requests }: Batch): void {
    this.#earlierRequests += requests;
    this.#batch = undefined;
    stub.then(
      (opened) => opened[Symbol.dispose](),
      () => {}, // each of its tasks has already failed for this
    );
  }
}
