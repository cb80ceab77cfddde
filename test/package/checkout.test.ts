import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { startProcess } from "../support/gateway.ts";
import { ROOT } from "../support/project.ts";

test("npm start shows a whole answer and a waiting plan, keeps serving, and leaves nothing behind", async () => {
  const args = ["scripts/launch.mjs", "examples/inventory/start.ts"];
  const { child, match, kill } = await startProcess(
    args,
    { cwd: ROOT },
    /"outcome": "\w+"[\s\S]*serving (\S+)[\s\S]*Ctrl-C/,
  );
  onTestFinished(kill);
  const [printed, url] = match;
  expect(printed).toMatch(/"ok"[\s\S]*Example Garden Supply[\s\S]*\/approvals\/[\s\S]*claude mcp add/);
  expect(match.input).not.toMatch(/warning|partial/);
  expect((await fetch(url, { method: "POST" })).status).toBe(401);

  // The helper would end the whole group, and so hide a process that stayed.
  child.removeAllListeners("exit");
  child.kill("SIGINT");
  await once(child, "exit");
  await expect
    .poll(() =>
      fetch(url).then(
        () => "open",
        () => "closed",
      ),
    )
    .toBe("closed");
});
