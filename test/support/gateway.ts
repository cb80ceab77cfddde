import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { USUAL_ORIGIN } from "../../examples/inventory/service.ts";
import { connect } from "./client.ts";
import { ADMIN_KEY, createProject, environment, MONBAN, ROOT } from "./project.ts";
import { serveInProcess } from "./runtime.ts";

/** Starts a process group of its own and resolves once its output matches `ready`. */
export async function startProcess(args, options, ready, onOutput = () => {}) {
  const child = spawn(process.execPath, args, { ...options, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const closed = once(child, "close");
  function killGroup() {
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {} // the group is already empty
  }
  process.on("exit", killGroup);
  child.on("exit", killGroup);
  closed.then(() => process.off("exit", killGroup));
  let early = "";
  let match;
  await new Promise((resolve, reject) => {
    function keep(chunk) {
      onOutput(chunk);
      if (match) return;
      early += chunk;
      match = early.match(ready);
      if (match) resolve();
    }
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", keep);
    closed.then(() => reject(new Error(`It ended before it was ready:\n${early}`)));
  });
  const kill = async () => {
    if (child.exitCode === null && child.signalCode === null) killGroup();
    await closed;
  };
  return { child, match, closed, kill };
}

export const demoConfig = ({ origin }) => ({
  extends: [join(ROOT, "examples/inventory/monban.yaml")],
  credentials: { inventory: { issuer: origin } },
  origins: { [USUAL_ORIGIN]: origin },
  limits: { signInsPerMinute: 1000 },
});

async function serveByCommand({ project, port, stateFolder, secrets, args, onOutput }) {
  const command = [...MONBAN, "serve", "--port", String(port), "--state", stateFolder, ...args];
  const options = { cwd: project.folder, env: environment(secrets) };
  const { child, match, kill } = await startProcess(command, options, /http:\/\/localhost:(\d+)\/mcp/, onOutput);
  return { port: Number(match[1]), pid: child.pid, kill };
}

/**
 * Serves a temporary project: the deploy bundle in workerd, after any `prelude` that alters the platform.
 * With `args`, even an empty list, the real `monban serve` command runs it, which costs about a second more.
 */
export async function startGateway({ config, files = {}, secrets = {}, port = 0, args, prelude }) {
  const project = createProject({ "monban.yaml": config, ...files });
  const stateFolder = join(project.folder, "state");
  let output = "";
  let running;

  async function start() {
    const onOutput = (chunk) => {
      output += chunk;
    };
    const serve = args && !prelude ? serveByCommand : serveInProcess;
    running = await serve({ project, port, stateFolder, secrets, args, prelude, onOutput });
    port = running.port;
  }
  await start();

  const origin = `http://localhost:${port}`;
  const url = (server = "default") => (server === "default" ? `${origin}/mcp` : `${origin}/mcp/${server}`);

  /** An agent token; `grant` may hold `user`, `scopes`, `roles`, `servers`, `tenant` and `apiScopes`. */
  async function token(grant = {}) {
    const response = await fetch(`${origin}/admin/tokens`, {
      method: "POST",
      headers: { authorization: `Bearer ${secrets.MONBAN_ADMIN_KEY ?? ADMIN_KEY}`, "content-type": "application/json" },
      body: JSON.stringify({ user: "agent", scopes: ["mcp:read", "mcp:write"], ...grant }),
    });
    if (!response.ok) throw new Error(`No token: ${response.status} ${await response.text()}`);
    return (await response.json()).token;
  }

  return {
    origin,
    url,
    project,
    stateFolder,
    token,
    output: () => output,
    /** The Node process that workerd is a child of. */
    pid: () => running.pid,
    /** A connected client with a new agent token. */
    client: async ({ server, options, ...grant } = {}) => connect(url(server), await token(grant), options),
    /** Ends it as a crash would. */
    kill: () => running.kill(),
    /** Starts again on the same port and state, with whatever `changes` replaces. */
    async restart(changes = {}) {
      await running.kill();
      project.write({ ...(changes.config && { "monban.yaml": changes.config }), ...changes.files });
      secrets = changes.secrets ?? secrets;
      await start();
    },
    async stop() {
      await running.kill();
      project.remove();
    },
  };
}
