// Runs a script of this checkout on a Node that wrangler supports, with the dependencies installed.
import { spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = dirname(dirname(fileURLToPath(import.meta.url)));
// Stdout belongs to the script: callers parse it.
const setup = { cwd: root, stdio: ["ignore", 2, 2] };

function stop(message) {
  console.error(message);
  process.exit(1);
}

function findNode() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return process.execPath;
  const prefix = join(root, ".node");
  const node = join(prefix, "bin", "node");
  if (existsSync(node)) return node;
  const { error, status } = spawnSync(
    "micromamba",
    ["create", "-qy", "-p", prefix, "-c", "conda-forge", "nodejs=24"],
    setup,
  );
  if (error) stop(`monban needs Node 22.19 or later and this is ${process.version}: install Node 24, or micromamba.`);
  if (status !== 0) stop("micromamba could not install Node 24: install it yourself and run this again.");
  return node;
}

function installDependencies(env) {
  const stamp = join(root, "node_modules", ".monban-lock");
  const wanted = createHash("sha256")
    .update(readFileSync(join(root, "package-lock.json")))
    .digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  const { status } = spawnSync("npm ci --ignore-scripts --include=dev --loglevel=error", {
    ...setup,
    env,
    shell: true,
  });
  if (status !== 0) stop("npm ci failed: mend the error above and run this again.");
  writeFileSync(stamp, wanted);
}

const node = findNode();
const env = { ...process.env, PATH: `${dirname(node)}${delimiter}${process.env.PATH}` };
installDependencies(env);

const child = spawn(node, ["--disable-warning=ExperimentalWarning", ...process.argv.slice(2)], {
  env,
  stdio: "inherit",
});
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
