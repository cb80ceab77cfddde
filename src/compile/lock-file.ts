import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { UserError } from "../base/user-error.ts";

const authorization = z.object({
  issuer: z.string(),
  /** The MCP server's name for itself, for which tokens are asked (RFC 8707). */
  resource: z.string(),
  authorizeUrl: z.string(),
  tokenUrl: z.string(),
  revokeUrl: z.string().optional(),
  registerUrl: z.string().optional(),
  scopes: z.array(z.string()).optional(),
  /** The token endpoint's ways to authenticate a client. */
  clientAuthMethods: z.array(z.string()).optional(),
  /** The server names itself in each authorization response (RFC 9207). */
  sendsIssuer: z.boolean().optional(),
});
export type PinnedAuthorization = z.output<typeof authorization>;

const toolList = z.object({
  protocolVersion: z.string(),
  title: z.string().optional(),
  /** Which of resources and prompts it has besides tools. */
  alsoOffers: z.array(z.string()),
  tools: z.array(z.record(z.string(), z.unknown())),
});
export type ToolList = z.output<typeof toolList>;

const mcpServer = z.object({ url: z.string(), authorization: authorization.optional(), ...toolList.shape });
export type PinnedServer = z.output<typeof mcpServer>;

const lockFormat = z.object({
  version: z.literal([1, 2]),
  /** The SHA-256 of each downloaded document, by URL. */
  documents: z.record(z.string(), z.string().regex(/^[\da-f]{64}$/)),
  /** Each MCP server's whole tool list, by service. With it, a fresh clone builds without the server or a credential. */
  mcpServers: z.record(z.string(), mcpServer).default({}),
});
export type Lock = Omit<z.output<typeof lockFormat>, "version">;

const fileIn = (folder: string) => join(folder, "monban.lock");
const sortedByKey = <T>(table: Record<string, T>) =>
  Object.fromEntries(Object.entries(table).sort(([a], [b]) => (a < b ? -1 : 1)));

export function readLock(folder: string): Lock {
  const file = fileIn(folder);
  if (!existsSync(file)) return { documents: {}, mcpServers: {} };
  try {
    return lockFormat.parse(JSON.parse(new TextDecoder().decode(readFileSync(file))));
  } catch {
    throw new UserError(`${file} cannot be read. Restore it from version control, or delete it to pin anew.`);
  }
}

/** Only a lock with an MCP server is version 2. An older monban refuses that, where it would otherwise drop the pins. */
export function writeLock(folder: string, { documents, mcpServers }: Lock): void {
  const file = fileIn(folder);
  const hasServers = Object.keys(mcpServers).length > 0;
  if (!hasServers && Object.keys(documents).length === 0 && !existsSync(file)) return;
  const lock = lockFormat.parse({
    version: hasServers ? 2 : 1,
    documents: sortedByKey(documents),
    mcpServers: sortedByKey(mcpServers),
  });
  const text = `${JSON.stringify({ ...lock, mcpServers: hasServers ? lock.mcpServers : undefined }, null, 2)}\n`;
  if (!existsSync(file) || readFileSync(file, "utf8") !== text) writeFileSync(file, text);
}
