import type { PreparedWrite } from "../approvals/prepare.ts";
import { Failure } from "../base/failure.ts";
import { parseJson } from "../base/json.ts";
import { sizeOf } from "../call/shape/cut.ts";
import { scriptError } from "./arguments.ts";
import { type CallAnswer, Calls, type CallTarget } from "./calls.ts";
import { doubtWarning } from "./doubts.ts";
import { Findings } from "./findings.ts";
import { LIMITS } from "./limits.ts";
import { type GuestCall, type GuestMessage, parseMessage, valueIn } from "./messages.ts";
import type { ScriptOutcome, ScriptReturned } from "./outcome.ts";
import type { Sandbox } from "./sandbox/sandbox.ts";
import { describeStandIns } from "./stand-ins.ts";
import { FatalFailure, type Script, toPlainFailure } from "./task.ts";
import { fromGuest, toGuest, toLogText } from "./values.ts";
import { withheldFailure, withheldWarnings } from "./withhold.ts";

const MAX_ERROR_LENGTH = 1000;
const MISSING_GLOBAL = /'(fetch|require|process|Intl|setTimeout|structuredClone|URL\w*|Buffer)' is not defined$/;
const ONLY_JAVASCRIPT = "A script has only plain JavaScript, api, csv and console.log.";
const WITHOUT_INTL = "Use toLocaleString and localeCompare, which take the same locale and options.";

interface RunOptions extends CallTarget {
  maxResultBytes: number;
  savePlan(writes: PreparedWrite[], warnings: string[]): Promise<ScriptReturned["plan"]>;
}

/** One script, from its first line to its outcome. It passes messages between the sandbox and the calls under way. */
export class ScriptRun {
  readonly #options: RunOptions;
  readonly #findings = new Findings();
  readonly #calls: Calls;
  readonly #result = Promise.withResolvers<unknown>();
  /** Dropped when the script ends, because calls that are still under way must not keep its memory alive. */
  #sandbox: Sandbox | undefined;
  #lineCount = 1;
  readonly #callIds = new Set<number>();
  /** The calls under way, by id, with the length of each one's message. */
  readonly #pending = new Map<number, { description: string; length: number; mayWrite?: boolean }>();
  #pendingLength = 0;

  constructor(sandbox: Sandbox, options: RunOptions) {
    this.#sandbox = sandbox;
    this.#options = options;
    this.#calls = new Calls(options, this.#findings);
  }

  /** Rejects only for a fault of the gateway's own. */
  async run({ code, inputJson = "null", narrow }: Script): Promise<ScriptOutcome> {
    const { marker } = this.#options;
    const findings = this.#findings;
    const minutes = LIMITS.durationMs / 60_000;
    const timeout = new Failure("too_large", `A script may take ${minutes} minutes. Split the work into several.`);
    const timer = setTimeout(() => this.#fail(timeout), LIMITS.durationMs);
    try {
      this.#lineCount = code.split("\n").length;
      findings.texts.noteCode(code);
      findings.texts.noteGiven(inputJson);
      this.#enterSandbox("start", marker, code, toGuest(parseJson(inputJson), marker).json);
      const data = await this.#result.promise;
      for (const [id, { description }] of this.#pending)
        findings.unfinished.set(id, `The script returned before ${description} had answered. Await every call.`);
      const report = narrow
        ? { warnings: withheldWarnings(findings), logs: [] }
        : { warnings: findings.warnings(true), logs: findings.logs };
      const complete = findings.unfinished.size === 0;
      const { writes } = this.#calls.plan;
      const plan = writes.length > 0 ? await this.#options.savePlan(writes, report.warnings) : undefined;
      return {
        state: "returned",
        data,
        complete,
        plan,
        tenant: findings.tenant(),
        source: findings.source(),
        ...report,
      };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (narrow) return { state: "failed", failure: toPlainFailure(withheldFailure(error)), warnings: [], logs: [] };
      return {
        state: "failed",
        failure: toPlainFailure(error),
        warnings: findings.warnings(false),
        logs: findings.logs,
      };
    } finally {
      clearTimeout(timer);
    }
  }

  #fail(error: unknown): void {
    this.#sandbox = undefined;
    this.#result.reject(error);
  }

  /** Runs the script until it next waits, and acts on what it sent meanwhile. */
  #enterSandbox(...call: Parameters<Sandbox["call"]>): void {
    if (!this.#sandbox) return;
    try {
      const { messages, stoppedBy } = this.#sandbox.call(...call);
      for (const text of messages) {
        const message = parseMessage(text);
        // A script that hit a limit sends nothing more, but its log may show why.
        if (this.#sandbox && (!stoppedBy || message.type === "log")) this.#handle(message, text.length);
      }
      if (stoppedBy) throw stoppedBy;
      if (this.#sandbox && this.#pending.size === 0)
        throw new Failure("script_error", "The script awaits a promise that nothing will ever settle.");
    } catch (error) {
      this.#fail(error);
    }
  }

  #handle(message: GuestMessage, length: number): void {
    switch (message.type) {
      case "call":
        this.#startCall(message, length);
        break;
      case "log": {
        const values = [message.encodingError ?? message.value].flat();
        this.#findings.log(values.map((value) => toLogText(value, this.#options.marker)).join(" "));
        break;
      }
      case "miss":
        this.#findings.fields.noteMiss(message.group, message.name, message.line);
        break;
      case "doubt":
        this.#findings.noteDoubt(doubtWarning(message.kind, message.name, message.line));
        break;
      case "return":
        this.#refusePendingWrites();
        this.#result.resolve(this.#returnValue(message));
        this.#sandbox = undefined;
        break;
      case "throw":
        throw this.#uncaught(message);
    }
  }

  /** A plan that silently lacked a write would be approved as if it were whole. */
  #refusePendingWrites(): void {
    const write = this.#pending.values().find(({ mayWrite }) => mayWrite);
    if (write) throw scriptError(`it returned before ${write.description} had answered. Await every call.`);
  }

  #returnValue(message: GuestMessage): unknown {
    const { marker, maxResultBytes } = this.#options;
    const subject = "the return value";
    const onRounded = () => this.#findings.noteRounded("The return value");
    const value = fromGuest(valueIn(message, subject), { marker, subject, undefinedValues: "omit", onRounded });
    const data = describeStandIns(value, marker);
    this.#findings.noteDoubt(this.#findings.texts.warningFor(data, "The return value", "result"));
    const bytes = sizeOf(data);
    if (bytes <= maxResultBytes) return data;
    throw new Failure(
      "too_large",
      `The return value has ${bytes} bytes, and a result may have ${maxResultBytes}. Return totals, or \`await csv(name, rows)\`.`,
    );
  }

  /** A failed call is reported from the host's own record of it, so a script cannot forge an error's type. */
  #uncaught({ failedCall = 0, text = "", line }: Extract<GuestMessage, { type: "throw" }>): Failure {
    const { failedCalls } = this.#findings;
    const failure = failedCalls.get(failedCall)?.failure;
    failedCalls.delete(failedCall);
    // An unclosed bracket is noticed on the line after the script.
    const details = { line: line && Math.min(line, this.#lineCount) };
    const advice = MISSING_GLOBAL.test(text) ? `. ${text.includes("'Intl'") ? WITHOUT_INTL : ONLY_JAVASCRIPT}` : "";
    return failure ?? new Failure("script_error", text.slice(0, MAX_ERROR_LENGTH).toWellFormed() + advice, details);
  }

  #startCall(message: GuestCall, length: number): void {
    const { id, line } = message;
    // Findings are kept by id, so a forged one could erase them.
    if (this.#callIds.has(id)) throw new Failure("script_error", "The script tampered with its calls.");
    if (this.#callIds.add(id).size > LIMITS.calls)
      throw new Failure("too_large", `A script may make ${LIMITS.calls} calls. Read lists, not one record at a time.`);
    const pending = { description: line ? `The call on line ${line}` : "A call", length };
    this.#pending.set(id, pending);
    this.#pendingLength += length;
    if (this.#pendingLength > LIMITS.outgoingLength)
      throw new Failure("too_large", "The script's calls under way are too large together. Await each one.");
    const perform = async () => {
      const prepared = this.#calls.prepare(message);
      Object.assign(pending, { description: prepared.description, mayWrite: prepared.mayWrite });
      return prepared.perform();
    };
    perform().then(
      (answer) => this.#deliverAnswer(id, answer),
      (error) => this.#deliverFailure(message, pending.description, error),
    );
  }

  #endCall(id: number): void {
    this.#pendingLength -= this.#pending.get(id)?.length ?? 0;
    this.#pending.delete(id);
  }

  #deliverAnswer(id: number, { value: { json, hasTags }, ...details }: CallAnswer): void {
    this.#endCall(id);
    this.#enterSandbox("deliver", JSON.stringify({ id, hasTags, ...details }), json);
  }

  #deliverFailure({ id, line }: GuestCall, description: string, error: unknown): void {
    if (!this.#sandbox) return;
    if (!(error instanceof Failure) || error instanceof FatalFailure) {
      this.#fail(error);
      return;
    }
    const { type, message, details } = error;
    this.#endCall(id);
    this.#findings.failedCalls.set(id, { description, failure: new Failure(type, message, { ...details, line }) });
    this.#enterSandbox("deliver", JSON.stringify({ id, error: { ...details, type, message } }), "null");
  }
}
