import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { createProject } from "../test/support/project.ts";
import { documentOf } from "./support/api.ts";
import { startGateway } from "./support/gateway.ts";
import { percentile, repeat, rounded, timed } from "./support/timing.ts";

export const title = "monban build of the given document, or else of 10,000 generated operations";

const REPORT_MEMORY =
  "--import=data:text/javascript,process.on('exit',()=>console.log(process.resourceUsage().maxRSS))";

const EMPTY_WORKER =
  "export default {}; export class UserState {}; export class Directory {}; export class UpstreamState {}; export class ScriptRunner {}";

/** How much longer the runtime takes to start with the bundle than with an empty Worker. */
async function startUpMs() {
  const gateway = await startGateway();
  const median = async () => percentile(await repeat(15, () => timed(gateway.restart)));
  const whole = await median();
  writeFileSync(gateway.output.worker, EMPTY_WORKER);
  const empty = await median();
  await gateway.stop();
  return whole - empty;
}

export async function measure(document) {
  const spec = document ? resolve(process.env.INIT_CWD ?? ".", document) : "api.json";
  const project = createProject({
    "monban.yaml": { services: { api: { spec } } },
    "api.json": documentOf("https://api.example.com", 10_000),
  });
  let built;
  const ms = await timed(async () => {
    built = await project.monban(["build", "--json"], { NODE_OPTIONS: REPORT_MEMORY });
  });
  if (built.code !== 0) throw new Error(built.stderr);
  const [report, kilobytes] = built.stdout.trim().split("\n");
  const catalog = join(project.folder, ".monban/catalog");
  const figures = {
    operations: JSON.parse(report).services[0].operations,
    seconds: rounded(ms / 1000),
    "peak MB": Math.round(kilobytes / 1000),
    "document bytes": statSync(resolve(project.folder, spec)).size,
    "catalog bytes": readdirSync(catalog).reduce((sum, key) => sum + statSync(join(catalog, key)).size, 0),
    "Worker bytes, gzipped": gzipSync(readFileSync(join(project.folder, ".monban/worker.js"))).length,
    "start-up ms": rounded(await startUpMs()),
  };
  project.remove();
  return figures;
}
