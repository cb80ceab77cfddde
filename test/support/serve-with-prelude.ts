// As `monban serve`, with some JavaScript before the deploy bundle.
import { readFileSync, writeFileSync } from "node:fs";
import { buildProject } from "../../src/cli/build-project.ts";
import { startRuntime } from "../../src/cli/runtime.ts";

const [port, stateFolder, prelude] = process.argv.slice(2);
const built = await buildProject("monban.yaml");
const worker = `${built.output.worker}.altered`;
writeFileSync(worker, `${prelude}\n${readFileSync(built.output.worker, "utf8")}`);
const altered = { ...built, output: { ...built.output, worker } };
const { origin } = await startRuntime(altered, { port: Number(port), stateFolder, log: console.log });
console.log(`${origin}/mcp`);
