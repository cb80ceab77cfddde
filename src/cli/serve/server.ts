import { globSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../base/user-error.ts";
import type { Compiled } from "../../compile/compile.ts";
import { localVariables } from "../../compile/variables.ts";
import { type Built, compileProject, writeProject } from "../build-project.ts";
import { bindingsFor, type Runtime, type RuntimeOptions, startRuntime } from "../runtime.ts";
import { OWN_SECRETS } from "../secrets.ts";
import { drain, waitForSlowRequests } from "./drain.ts";
import type { FileChanges } from "./file-changes.ts";
import { StopSignals } from "./signals.ts";

interface Running {
  built: Built;
  bindings: Record<string, string>;
  runtime: Runtime;
}

const describe = (error: unknown) => (error instanceof UserError ? error.message : String(error));

/** Runs `monban serve`: it starts the runtime, replaces it when the project changes, and stops it cleanly. */
export class Server {
  readonly #signals = new StopSignals();
  readonly #options: RuntimeOptions;
  #running!: Running;

  constructor(options: RuntimeOptions) {
    this.#options = { ...options };
  }

  /** Returns the origin that it answers at. */
  async start(built: Built, bindings = bindingsFor(built, this.#options.publicUrl)): Promise<string> {
    const runtime = await startRuntime(built, { ...this.#options, bindings });
    this.#signals.listen();
    // With --port 0, a reload must keep the port that was chosen.
    this.#options.port = runtime.port;
    this.#running = { built, bindings, runtime };
    return runtime.origin;
  }

  /** Serves until a stop signal. With `changes`, it reloads whenever a file of the project changes. */
  async run(changes: FileChanges | undefined): Promise<void> {
    const { signal } = this.#signals;
    while (changes && !signal.aborted) {
      const { sources, compilation } = this.#running.built;
      changes.watch([...sources, ...["monban.lock", ".dev.vars"].map((name) => join(compilation.folder, name))]);
      await changes.next(signal);
      if (!signal.aborted) await this.#reload(changes);
    }
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
    console.error("Stopping once the requests in flight have finished. Press Ctrl-C again to stop at once.");
    if (!(await this.#stopRuntime())) process.exitCode = 1;
  }

  /** Returns false if it had to cut work short. */
  async #stopRuntime(): Promise<boolean> {
    const { control, stop } = this.#running.runtime;
    const finished = await drain(control);
    if (!finished) console.error("warning: some requests had not finished after a minute, and were cut short.");
    await stop();
    return finished;
  }

  async #compileAgain(): Promise<{ compiled: Compiled; bindings: Record<string, string> }> {
    const { file, folder } = this.#running.built.compilation;
    const compiled = await compileProject(file);
    // A missing secret would be generated anew, and a new MONBAN_SECRET cannot read the stored links.
    const missing = OWN_SECRETS.filter((name) => !localVariables(folder)[name]);
    if (missing.length > 0) throw new UserError(`Put ${missing.join(" and ")} back into .dev.vars.`);
    const bindings = bindingsFor(compiled, this.#options.publicUrl);
    if (![bindings.MONBAN_SECRET, bindings.MONBAN_SECRET_PREVIOUS].includes(this.#running.bindings.MONBAN_SECRET))
      throw new UserError(
        'The new MONBAN_SECRET cannot read the stored links. Put the old one in MONBAN_SECRET_PREVIOUS, and then run "npx --no monban rotate".',
      );
    return { compiled, bindings };
  }

  async #reload(changes: FileChanges): Promise<void> {
    const previous = this.#running;
    const reportFailure = (error: unknown) => {
      // The mistake may be in a file that the last good build did not read.
      const { folder } = previous.built.compilation;
      changes.watch([folder, ...globSync("*.{yaml,yml,json,md}", { cwd: folder }).map((name) => join(folder, name))]);
      console.error(`${describe(error)}\nNot reloaded: monban goes on serving the previous configuration.`);
    };
    const next = await this.#compileAgain().catch(reportFailure);
    if (!next) return;
    changes.watch(next.compiled.sources);
    if (isDeepStrictEqual([next.compiled.manifest, next.bindings], [previous.built.manifest, previous.bindings]))
      return console.error("The project's files changed, and the gateway is already up to date.");

    await waitForSlowRequests(previous.runtime.control, this.#signals.signal);
    if (this.#signals.signal.aborted) return;
    // The old runtime ends first: it reads `.monban/catalog` as it goes, and two runtimes must never share the state.
    await this.#stopRuntime();
    try {
      await this.start(await writeProject(next.compiled), next.bindings);
      console.error("Reloaded the configuration.");
    } catch (error) {
      await this.start(await writeProject(previous.built), previous.bindings);
      reportFailure(error);
    }
  }
}
