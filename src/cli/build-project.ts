import { type Compiled, compile } from "../compile/compile.ts";
import { loadConfig } from "../compile/config/load.ts";
import { type Output, writeOutput } from "../compile/output.ts";

export type Built = Compiled & { output: Output };

/** Compiles in memory. Progress and warnings go to stderr, which leaves stdout to the command. */
export async function compileProject(configFile: string): Promise<Compiled> {
  const warnings: string[] = [];
  try {
    return await compile(configFile, {
      progress: (message) => console.error(message),
      onWarning: (message) => warnings.push(message),
    });
  } finally {
    // A failed build prints its warnings too, because a misread line of a document often explains the failure.
    for (const warning of warnings) console.error(`warning: ${warning}`);
  }
}

export async function writeProject(compiled: Compiled): Promise<Built> {
  return { ...compiled, output: await writeOutput(compiled) };
}

/** Compiles, and writes `.monban/`. */
export async function buildProject(configFile: string): Promise<Built> {
  return writeProject(await compileProject(configFile));
}

/** As `buildProject`, but refuses `allowHttp`: from Cloudflare, plain http would carry credentials over the internet. */
export async function buildForCloudflare(configFile: string): Promise<Built> {
  const { config, mistake } = loadConfig(configFile);
  if (config.allowHttp.length > 0) {
    const advice =
      'Run this project with "npx --no monban serve", or give the API an https address and remove allowHttp.';
    throw mistake(["allowHttp"], `a Worker on Cloudflare would send credentials unencrypted. ${advice}`);
  }
  return buildProject(configFile);
}
