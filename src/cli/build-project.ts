import { type Compiled, compile } from "../compile/compile.ts";
import { type Output, writeOutput } from "../compile/output.ts";

export type Built = Compiled & { output: Output };

/** Compiles and writes `.monban/`. Progress and warnings go to stderr, which leaves stdout to the command. */
export async function buildProject(configFile: string): Promise<Built> {
  const compiled = await compile(configFile, { progress: (message) => console.error(message) });
  for (const warning of compiled.warnings) console.error(`warning: ${warning}`);
  return { ...compiled, output: await writeOutput(compiled) };
}
