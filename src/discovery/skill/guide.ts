import { SCRIPT_TOOL, type ServerEntry, type ServiceEntry, toolName } from "../../catalog/format.ts";

/** How to use the tools, in under 512 characters, which is all that some clients read of a server's instructions. */
export function shortGuide(server: ServerEntry, approvals: boolean): string {
  const tool = (name: string) => toolName(server, name);
  const start =
    server.tools === "operations"
      ? `Each tool is one API operation; ${tool("describe")} gives its full arguments, an example and recipes.`
      : `${tool("search")} finds an operation, ${tool("describe")} gives its arguments and recipes, and ` +
        `${tool("api_get")} (or _post, _put, _patch, _delete) calls it.`;
  return [
    start,
    "`select` (JMESPath) trims a reply. A `partial` result is incomplete: call again with `next`.",
    server.scripts && `${tool(SCRIPT_TOOL)} totals or joins whole lists.`,
    approvals && `On approval_required a person opens the link, then ${tool("commit")} sends the write.`,
    "After outcome_unknown, check before writing again.",
  ]
    .filter(Boolean)
    .join(" ");
}

export const serviceLabel = ({ name, title }: ServiceEntry): string => (title === name ? name : `${name} (${title})`);
