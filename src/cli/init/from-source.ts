import { UserError } from "../../base/user-error.ts";
import { isUrl } from "../../compile/config/load.ts";
import type { Choices } from "./choices.ts";
import { configFromDocument } from "./from-document.ts";
import { configFromMcpServer, isMcpServer } from "./from-mcp-server.ts";

const MCP_PATH = /\/mcp(\/[^.]*)?$/;
const DOCUMENT_PATH = /\.(json|ya?ml)$/;

/** The configuration for an OpenAPI document or an MCP server. A URL is first tried as the kind that it looks like. */
export async function configFromSource(source: string, folder: string, choices: Choices, interactive: boolean) {
  const asDocument = () => configFromDocument(source, folder, choices, interactive);
  const asServer = () => configFromMcpServer(source, folder, choices);
  if (isUrl(source) && !URL.canParse(source)) throw new UserError(`${source} is not a valid URL.`, 2);
  if (choices.mcp && !isUrl(source)) throw new UserError("With --mcp, give the server's URL.", 2);
  if (choices.mcp) return asServer();
  if (!isUrl(source) || DOCUMENT_PATH.test(new URL(source).pathname)) return asDocument();
  if (MCP_PATH.test(new URL(source).pathname))
    return asServer().catch((error) => asDocument().catch(() => Promise.reject(error)));
  return asDocument().catch(async (error) => {
    if (error instanceof UserError && (await isMcpServer(source, folder, choices))) return asServer();
    throw error;
  });
}
