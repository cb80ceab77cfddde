import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { asOwnProcess } from "./in-process.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const MONBAN = ["--disable-warning=ExperimentalWarning", join(ROOT, "src/cli/main.ts")];
export const ADMIN_KEY = "an-admin-key-for-tests-of-32-characters";
export const OWN_SECRETS = {
  MONBAN_SECRET: "a-secret-for-tests-of-at-least-32-characters",
  MONBAN_ADMIN_KEY: ADMIN_KEY,
};

export const environment = (variables) => ({
  ...process.env,
  NODE_COMPILE_CACHE: join(tmpdir(), "monban-compile-cache"),
  ...OWN_SECRETS,
  ...variables,
});

/** These commands handle signals or share their output with a child. Node reads its own variables only as it starts. */
const needsProcess = ([command], variables) =>
  ["serve", "stdio", "deploy"].includes(command) || Object.keys(variables).some((name) => name.startsWith("NODE_"));

/** A temporary folder of files; an object is written as JSON. */
export function createProject(files = {}, parent = tmpdir()) {
  const folder = mkdtempSync(join(parent, "monban-test-"));
  const project = {
    folder,
    configFile: join(folder, "monban.yaml"),
    write(more) {
      for (const [name, content] of Object.entries(more)) {
        const plain = typeof content === "string" || content instanceof Uint8Array;
        mkdirSync(dirname(join(folder, name)), { recursive: true });
        writeFileSync(join(folder, name), plain ? content : JSON.stringify(content, null, 2));
      }
    },
    /** Runs the real command line in the folder: inside the test process where it can, which saves half a second. */
    async monban(args, variables = {}) {
      if (needsProcess(args, variables)) return project.spawnMonban(args, variables);
      const { runCommandLine } = await import("../../src/cli/command-line.ts");
      const printed = { stdout: "", stderr: "" };
      const [stdout, stderr] = ["stdout", "stderr"].map((stream) => (chunk) => (printed[stream] += chunk));
      const surroundings = { cwd: folder, env: { ...OWN_SECRETS, ...variables }, stdout, stderr };
      const { code } = await asOwnProcess(surroundings, () => runCommandLine(args));
      return { code, ...printed };
    },
    /** The same in a process of its own, which also shows that the process ends. */
    async spawnMonban(args, variables = {}) {
      const child = spawn(process.execPath, [...MONBAN, ...args], {
        cwd: folder,
        env: environment(variables),
        stdio: ["ignore", "pipe", "pipe"],
      });
      const [stdout, stderr, [code]] = await Promise.all([
        text(child.stdout),
        text(child.stderr),
        once(child, "close"),
      ]);
      return { code, stdout, stderr };
    },
    remove: () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }),
  };
  project.write(files);
  return project;
}

/** An OpenAPI 3.1 document around `paths`. */
export const openApi = (origin, paths, rest = {}) => ({
  openapi: "3.1.0",
  info: { title: "Test API", version: "1" },
  servers: [{ url: origin }],
  paths,
  ...rest,
});
