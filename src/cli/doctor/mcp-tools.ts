import { canonicalJson } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";
import type { Compiled } from "../../compile/compile.ts";
import { McpPins } from "../../compile/mcp/pins.ts";
import { localVariables } from "../../compile/variables.ts";
import { secretNames } from "../../config/common.ts";
import type { Service } from "../../config/service.ts";
import { StageSkipped } from "./stages.ts";

/** Lists an MCP server's tools again, and compares those that the gateway offers with their pins. */
export async function checkPinnedTools(
  { compilation, lock }: Compiled,
  name: string,
  service: Service,
): Promise<string> {
  const pins = new McpPins(compilation, lock.mcpServers, { update: true });
  const live = await pins.read(name, service.mcp ?? "", service).catch((error) => {
    const needed = secretNames([service.specHeaders, compilation.config.credentials[service.credential ?? ""]]);
    const unset = needed.filter((variable) => !localVariables(compilation.folder)[variable]);
    throw unset.length > 0 ? new StageSkipped(`set ${unset.join(", ")} to compare them with their pins`) : error;
  });
  if (pins.unlisted.length > 0)
    throw new StageSkipped(
      'they are listed only after a sign-in. Compare them with "npx --no monban update --check --sign-in"',
    );
  const current = new Set(live?.tools.map(canonicalJson));
  const offered = compilation.services[name]?.operations ?? [];
  const changed = offered.filter(({ definition }) => !current.has(canonicalJson(definition)));
  if (changed.length === 0) return `${offered.length} offered, all as pinned`;
  const names = changed.map(({ route }) => route.id).join(", ");
  throw new UserError(
    `The server has changed or removed ${names}. Run "npx --no monban update" to review and accept that.`,
  );
}
