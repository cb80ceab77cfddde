import { DurableObject } from "cloudflare:workers";
import { namesForPlan, storeNames } from "../approvals/names/look-up.ts";
import type { NameReply } from "../approvals/names/read.ts";
import { savePlan } from "../approvals/plan.ts";
import type { RequestContext } from "../audit/invocation.ts";
import { beginInvocation } from "../audit/invocation.ts";
import { Failure } from "../base/failure.ts";
import { logError } from "../base/log.ts";
import type { ServerEntry } from "../catalog/format.ts";
import type { Manifest } from "../catalog/manifest.ts";
import type { Env } from "../state/env.ts";
import { openGateway } from "../state/gateway.ts";
import { secretId } from "../state/sealing.ts";
import { ScriptOutcomeStore } from "../state/stores/script-outcomes.ts";
import { sweepAll } from "../state/stores/store.ts";
import { Batch } from "./batch.ts";
import { type BatchStub, Dispatcher } from "./dispatcher.ts";
import { LIMITS } from "./limits.ts";
import type { ScriptFailed, ScriptOutcome, ScriptRunning } from "./outcome.ts";
import { runExclusively } from "./queue.ts";
import { ScriptRun } from "./run.ts";
import { type Script, type ScriptContext, toPlainFailure } from "./task.ts";

const MAX_SCRIPTS_PER_USER = 20;
// Cloudflare evicts an object that has had no event for over a minute, and each event renews its 30 s of CPU.
const KEEP_ALIVE_MS = 20_000;

interface ActiveScript {
  /** Only a call with the same reader may wait for it. */
  reader: string;
  outcomeJson: Promise<string>;
  /** Absent while it waits for its turn. */
  dispatcher?: Dispatcher;
  /** A call has returned without its outcome, which must therefore be stored. */
  outlastedCall: boolean;
}

const failed = (failure: Failure): ScriptFailed => ({
  state: "failed",
  failure: toPlainFailure(failure),
  warnings: [],
  logs: [],
});

const busy = (reason: string) =>
  failed(new Failure("rate_limited", `The script did not start: ${reason}.`, { retryable: true, retryAfter: 30 }));

export const scriptRunner = (env: Env, name: string) =>
  (env.SCRIPTS as unknown as DurableObjectNamespace<ScriptRunner>).getByName(name);

/**
 * Runs one user's scripts. It is not the user's own object, where a script would hold up their sign-in. Other objects of
 * this class send a script's requests, and store nothing.
 */
export abstract class ScriptRunner extends DurableObject<Env> {
  protected abstract readonly manifest: Manifest;
  readonly #active = new Map<string, ActiveScript>();
  #openedStore: ScriptOutcomeStore | undefined;

  get #outcomes(): ScriptOutcomeStore {
    this.#openedStore ??= new ScriptOutcomeStore(this.ctx, this.env);
    return this.#openedStore;
  }

  #requestContext({ caller, server, origin }: ScriptContext): RequestContext {
    const gateway = openGateway(this.manifest, this.env, this.ctx, origin);
    return { gateway, caller, server: this.manifest.servers[server] as ServerEntry };
  }

  /** Starts a script, and waits for it as `wait` does. */
  async start(context: ScriptContext, script: Script, reader: string, waitMs: number): Promise<string | undefined> {
    if (this.#active.size >= MAX_SCRIPTS_PER_USER)
      return JSON.stringify(busy(`you have ${MAX_SCRIPTS_PER_USER} scripts that have not ended`));
    const { promise, resolve } = Promise.withResolvers<string>();
    const active: ActiveScript = { reader, outcomeJson: promise, outlastedCall: false };
    this.#active.set(context.id, active);
    const waiting = this.wait(context.id, reader, waitMs);
    this.ctx.waitUntil(this.#runToEnd(context, script, active).then(resolve));
    return waiting;
  }

  /** The JSON of a `ScriptOutcome`, or of a `ScriptRunning` after `waitMs`. Undefined for a script that was lost. */
  async wait(id: string, reader: string, waitMs: number): Promise<string | undefined> {
    const active = this.#active.get(id);
    if (active?.reader !== reader) return this.#outcomes.load(id, reader);
    const timeout = Promise.withResolvers<undefined>();
    const timer = setTimeout(() => {
      active.outlastedCall = true;
      timeout.resolve(undefined);
    }, waitMs);
    const outcomeJson = await Promise.race([active.outcomeJson, timeout.promise]);
    clearTimeout(timer);
    if (outcomeJson !== undefined) return outcomeJson;
    await this.ctx.storage.setAlarm(Date.now() + KEEP_ALIVE_MS);
    return JSON.stringify({ state: "running", id, requests: active.dispatcher?.requests } satisfies ScriptRunning);
  }

  /** For "Delete my data". A script that is still running stops at its next call, and its outcome is not stored. */
  erase(): void {
    this.#active.clear();
    this.#outcomes.clear();
  }

  /** Each call of this is a fresh invocation, which lasts until the caller drops the batch. */
  openBatch(context: ScriptContext, maxRequests: number): Batch {
    return new Batch(this.#requestContext(context), context, maxRequests);
  }

  /** Seals the stored outcomes again. Undefined where this object does not run with the expected secret yet. */
  async reseal(expectedSecretId: string): Promise<number | undefined> {
    return (await secretId(this.env)) === expectedSecretId ? this.#outcomes.reseal() : undefined;
  }

  override async alarm(): Promise<void> {
    if (this.#active.size > 0) await this.ctx.storage.setAlarm(Date.now() + KEEP_ALIVE_MS);
    else await sweepAll(this.ctx.storage, [this.#outcomes]);
  }

  async #runToEnd(context: ScriptContext, script: Script, active: ActiveScript): Promise<string> {
    const { id, correlationId } = context;
    const outcome = await runExclusively(LIMITS.durationMs, () => this.#run(context, script, active)).catch((error) => {
      logError(error, { correlationId });
      return failed(new Failure("internal", `The gateway failed. Give its owner the correlation id ${correlationId}.`));
    });
    const outcomeJson = JSON.stringify(outcome ?? busy("other scripts kept the gateway busy"));
    if (active.outlastedCall && this.#active.has(id))
      await this.#outcomes.save(id, active.reader, outcomeJson).catch((error) => logError(error, { correlationId }));
    this.#active.delete(id);
    return outcomeJson;
  }

  async #run(context: ScriptContext, script: Script, active: ActiveScript): Promise<ScriptOutcome> {
    const { createSandbox } = await import("./sandbox/bundled.ts");
    const sender = () => scriptRunner(this.env, `${context.caller.userId} requests`);
    const dispatcher = new Dispatcher(
      async (maxRequests) => (await sender().openBatch(context, maxRequests)) as unknown as BatchStub,
    );
    active.dispatcher = dispatcher;
    const run = new ScriptRun(await createSandbox(LIMITS), {
      context: this.#requestContext(context),
      marker: context.id,
      send: dispatcher.send.bind(dispatcher),
      maxResultBytes: this.manifest.config.limits.resultBytes,
      savePlan: async (writes, warnings) => {
        const step = beginInvocation(this.#requestContext(context), { traceparent: context.traceparent });
        step.invocation.correlationId = context.correlationId;
        Object.assign(step.record, { tool: context.tool, toolUseId: context.toolUseId });
        const names = await namesForPlan(
          step,
          writes,
          async (task) => (await dispatcher.send(task)).names as NameReply,
        );
        const saved = await savePlan(step, writes, { warnings, duplicate: script.duplicate });
        await storeNames(step, saved.draft, names);
        return saved;
      },
    });
    return run.run(script).finally(() => dispatcher.close());
  }
}

/** The Durable Object class for one compiled catalog. */
export function createScriptRunner(manifest: Manifest): new (ctx: DurableObjectState, env: Env) => ScriptRunner {
  return class extends ScriptRunner {
    protected readonly manifest = manifest;
  };
}
