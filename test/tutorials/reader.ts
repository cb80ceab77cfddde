// Follows a tutorial's page: saves its files, runs its commands, and compares what they print with the page.
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { decide } from "../support/people.ts";
import { expectPrinted } from "../support/printed.ts";
import { environment, ROOT } from "../support/project.ts";
import { serveInProcess } from "../support/runtime.ts";
import { project } from "../support/suite.ts";

const PAGE_GATEWAY = "http://localhost:8787";
// Bash splits a command into words and reports them, with the exported token. test/package runs the real npx.
const NPX = `npx() { printf '%s\\0' "$MONBAN_TOKEN" "$@"; }`;
const INSTALLED = {
  "project/package.json": { dependencies: { monban: "file:../monban/monban-0.1.0.tgz" } },
  "project/node_modules/monban/package.json": {},
};

/** Runs a command in this process, because a new one would cost a second. Gives its standard output. */
async function runMonban(folder, [name, ...args], variables) {
  const { command } = await import(`../../src/cli/commands/${name}.ts`);
  const [cwd, { env }] = [process.cwd(), process];
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  const error = vi.spyOn(console, "error").mockImplementation(() => {});
  process.chdir(folder);
  process.env = environment(variables);
  try {
    await command.parseAsync(args, { from: "user" });
    return log.mock.calls.join("\n");
  } finally {
    process.chdir(cwd);
    Object.assign(process, { env, exitCode: undefined });
    for (const spy of [log, error]) spy.mockRestore();
  }
}

/** `replacements` maps the page's addresses and placeholders to this run's. `checkoutFiles` are those that it copies. */
export function readTutorial(file, replacements, checkoutFiles = []) {
  const page = readFileSync(join(ROOT, file), "utf8");
  const replaced = (text) => Object.entries(replacements).reduce((all, pair) => all.replaceAll(...pair), text);
  const copies = checkoutFiles.map((name) => [`monban/${name}`, replaced(readFileSync(join(ROOT, name), "utf8"))]);
  const home = project({ ...INSTALLED, ...Object.fromEntries(copies) });
  const folder = join(home.folder, "project");
  const exports = [];
  let printed = "";

  function save(name, flag, text) {
    if (flag === "append") return appendFileSync(join(folder, name), text);
    const oldLines = flag === "first-lines" ? readFileSync(join(folder, name), "utf8").split("\n") : [];
    home.write({ [`project/${name}`]: text + oldLines.slice(text.split("\n").length - 1).join("\n") });
  }

  async function serve() {
    const served = { folder, configFile: join(folder, "monban.yaml") };
    const stateFolder = join(folder, ".monban/state");
    const gateway = await serveInProcess({ project: served, port: 0, stateFolder, onOutput() {} });
    onTestFinished(gateway.kill);
    replacements[PAGE_GATEWAY] = `http://localhost:${gateway.port}`;
  }

  /** Runs a block that holds one monban command. */
  function shell(commands) {
    const reported = execFileSync("bash", ["-ec", [NPX, ...exports, commands].join("\n")], { cwd: folder });
    exports.push(...(commands.match(/^export .*/gm) ?? []));
    const [token, no, program, ...args] = String(reported).split("\0").slice(0, -1);
    expect([no, program]).toEqual(["--no", "monban"]);
    return runMonban(folder, args, token ? { MONBAN_TOKEN: token } : {});
  }

  return {
    folder,
    write: (name, text) => save(name, undefined, text),
    origin: () => replacements[PAGE_GATEWAY],
    /** What the last command printed, as JSON. */
    result: () => JSON.parse(printed),

    /** Does everything in the code blocks under the heading with this number. */
    async step(number) {
      const section = page.split(/^## /m).find((text) => text.startsWith(`${number}. `));
      for (const [, language, name, flag, block] of section.matchAll(
        /^```(\w+)(?: title="(.+)" ?(.*))?\n([\s\S]*?)^```/gm,
      )) {
        const text = replaced(block);
        if (name) save(name, flag, text);
        else if (language !== "sh") expectPrinted(printed, text);
        // The gateway runs in this process and prints nothing, and `serve` is the last command of its step.
        else if (text === "npx --no monban serve\n") return serve();
        else if (!text.includes("npm install")) printed = await shell(text);
      }
    },

    /** Signs in at /account and makes a token that may write, for the page's YOUR_TOKEN. */
    async makeToken(browser, fields) {
      const account = await browser.walk(`${this.origin()}/account`, fields, ({ url }) => url.pathname === "/account");
      const made = await browser.submit(account, { access: "write" });
      [replacements.YOUR_TOKEN] = /\bmonban_[\w-]+/.exec(made.html);
    },

    /** Opens the link that the last command printed, signs in where that is needed, and approves. Gives the page. */
    async approve(browser, fields) {
      const result = this.result();
      const shown = await browser.walk(result.error.approval.url, fields, ({ url }) =>
        url.pathname.startsWith("/approvals"),
      );
      await decide(browser, result);
      return shown;
    },
  };
}
