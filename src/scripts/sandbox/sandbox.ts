import quickJsBuild from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import { Failure } from "../../base/failure.ts";
import type { Limits } from "../limits.ts";
import { LocaleFormats, MAX_LOCALE_REQUEST_LENGTH } from "./locale.ts";

/** What a sandbox is made of. The Worker gets these from its bundle, and a test in Node from the files. */
export interface Engine {
  /** quickjs.wasm, which counts its fuel. */
  wasm: WebAssembly.Module;
  /** The text of each module in guest/, by file name. */
  guestModules: Record<string, string>;
}

export type SandboxLimits = Pick<Limits, "memoryBytes" | "fuel" | "fuelAtOnce" | "outgoingLength">;

const PAGE_BYTES = 65_536;
// The QuickJS build asks for this much at the start.
const INITIAL_PAGES = 256;
// With this limit, QuickJS notices deep recursion before the host's own stack runs out.
const STACK_BYTES = 200 * 1024;
// Emscripten tries three sizes, each smaller than the last, before it fails an allocation.
const GROWTH_ATTEMPTS = 3;
const MAX_MESSAGES_AT_ONCE = 10_000;

const tooLarge = (message: string) => new Failure("too_large", message);

/** Memory that cannot grow past `maxBytes`, and calls `onFull` when an allocation fails for that reason. */
function cappedMemory(maxBytes: number, onFull: () => void): WebAssembly.Memory {
  const memory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum: maxBytes / PAGE_BYTES });
  const grow = memory.grow.bind(memory);
  let failedAttempts = 0;
  memory.grow = (pages) => {
    try {
      const previousPages = grow(pages);
      failedAttempts = 0;
      return previousPages;
    } catch (error) {
      if (++failedAttempts >= GROWTH_ATTEMPTS) onFull();
      throw error;
    }
  };
  return memory;
}

/**
 * One QuickJS instance for one script. Only strings cross its boundary: the host calls a function of guest/prelude.js,
 * and gets back the messages that the guest sent meanwhile. An instance is never reused or freed, only dropped whole.
 */
export class Sandbox {
  readonly #limits: SandboxLimits;
  #context!: QuickJSContext;
  #prelude!: QuickJSHandle;
  #fuel!: WebAssembly.Global;
  readonly #formats = new LocaleFormats();
  #fuelUsed = 0;
  #messages: string[] = [];
  #messagesLength = 0;
  #stoppedBy: Failure | undefined;

  private constructor(limits: SandboxLimits) {
    this.#limits = limits;
  }

  static async create(engine: Engine, limits: SandboxLimits): Promise<Sandbox> {
    const sandbox = new Sandbox(limits);
    await sandbox.#instantiate(engine.wasm);
    sandbox.#loadPrelude(engine.guestModules);
    return sandbox;
  }

  async #instantiate(wasm: WebAssembly.Module): Promise<void> {
    const { memoryBytes } = this.#limits;
    const wasmMemory = cappedMemory(memoryBytes, () =>
      this.#stop(
        `The script needs more than ${memoryBytes / 1024 ** 2} MB of memory. Read long lists with api.rows, and keep only what you need of each row.`,
      ),
    );
    const variant = newVariant(quickJsBuild as unknown as QuickJSSyncVariant, {
      wasmMemory,
      emscriptenModule: {
        instantiateWasm: (imports, onSuccess) => {
          const instance = new WebAssembly.Instance(wasm, imports);
          this.#fuel = instance.exports.fuel as WebAssembly.Global;
          this.#fuel.value = this.#limits.fuelAtOnce;
          onSuccess(instance);
          return instance.exports;
        },
      },
    });
    const runtime = (await newQuickJSWASMModuleFromVariant(variant)).newRuntime();
    runtime.setMaxStackSize(STACK_BYTES);
    this.#context = runtime.newContext();
  }

  #loadPrelude(modules: Engine["guestModules"]): void {
    const context = this.#context;
    const sendToHost = context.newFunction("sendToHost", (text) => this.#receive(text));
    context.setProp(context.global, "sendToHost", sendToHost);
    const localeOnHost = context.newFunction("localeOnHost", (request) => this.#applyLocale(request));
    context.setProp(context.global, "localeOnHost", localeOnHost);
    context.runtime.setModuleLoader((name) => modules[name] ?? "");
    this.#prelude = context.evalCode(modules["prelude.js"] ?? "", "prelude.js", { type: "module" }).unwrap();
    context.runtime.removeModuleLoader();
  }

  /** Ends the script at its next step, in a way that it cannot catch. */
  #stop(message: string): void {
    this.#stoppedBy ??= tooLarge(message);
    this.#fuel.value = 0;
  }

  /** The length is read before a string is, so that a huge one is never copied out. */
  #lengthOf(text: QuickJSHandle): number {
    return this.#context.getProp(text, "length").consume((length) => this.#context.getNumber(length));
  }

  #applyLocale(request: QuickJSHandle): QuickJSHandle | undefined {
    const context = this.#context;
    try {
      if (!(this.#lengthOf(request) <= MAX_LOCALE_REQUEST_LENGTH)) return undefined;
      const { answer, fuel } = this.#formats.apply(context.getString(request));
      this.#fuel.value = Math.max(0, this.#fuel.value - fuel);
      if (answer === undefined) return undefined;
      return typeof answer === "number" ? context.newNumber(answer) : context.newString(answer);
    } catch (error) {
      this.#stop(this.#explain(error).message);
      return undefined;
    }
  }

  #receive(text: QuickJSHandle): void {
    const context = this.#context;
    const { outgoingLength } = this.#limits;
    try {
      this.#messagesLength += this.#lengthOf(text);
      if (!(this.#messagesLength <= outgoingLength))
        this.#stop(`The script handed over more than ${outgoingLength} characters at once. Send or return less.`);
      else if (this.#messages.push(context.getString(text)) > MAX_MESSAGES_AT_ONCE)
        this.#stop(`The script started more than ${MAX_MESSAGES_AT_ONCE} calls without awaiting any.`);
    } catch (error) {
      // The library would turn this trap into an exception that the script could catch.
      this.#stop(this.#explain(error).message);
    }
  }

  #explain(error: unknown): Failure {
    if (this.#stoppedBy) return this.#stoppedBy;
    if (this.#fuel.value === 0)
      return tooLarge(
        "The script computed for too long. Look for an endless loop, and join lists through a Map instead of nested loops.",
      );
    if (error instanceof RangeError) return tooLarge("The script nests its calls or its data too deeply.");
    return new Failure("script_error", `The script broke the JavaScript engine: ${String(error).slice(0, 200)}`);
  }

  /** Calls a function of the prelude, and runs the script until it waits, ends or is stopped by a limit. */
  call(name: "start" | "deliver", ...texts: string[]): { messages: string[]; stoppedBy?: Failure } {
    const context = this.#context;
    const granted = Math.min(this.#limits.fuelAtOnce, this.#limits.fuel - this.#fuelUsed);
    this.#fuel.value = this.#stoppedBy ? 0 : granted;
    try {
      const handles = [context.getProp(this.#prelude, name), ...texts.map((text) => context.newString(text))];
      const [target, ...args] = handles as [QuickJSHandle, ...QuickJSHandle[]];
      const result = context.callFunction(target, context.undefined, args);
      for (const handle of handles) handle.dispose();
      result.unwrap().dispose();
      context.runtime.executePendingJobs().unwrap();
    } catch (error) {
      this.#stoppedBy = this.#explain(error);
    }
    this.#fuelUsed += granted - this.#fuel.value;
    this.#messagesLength = 0;
    return { messages: this.#messages.splice(0), stoppedBy: this.#stoppedBy };
  }

  get fuelUsed(): number {
    return this.#fuelUsed;
  }
}
